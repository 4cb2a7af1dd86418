"""Where the candidates lie, and how they overlap."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from deixis.samples import SAME_OBJECT_IOU

TINY = 1e-6
NO_MATCH = -30
INSIDE = 0.8
"""A box lies in another that holds this share of it."""
DETAIL = 0.1
"""What has less of a box's area than this is neither a part of it nor a member."""


@dataclass(frozen=True)
class BoxLayout:
    """Of (B, K) candidates. In a (B, K, K) tensor, row k tells of the others as k sees them."""

    real: Tensor
    """(B, K) bool: false for padding."""
    boxes: Tensor
    """(B, K, 4) as fractions of the image."""
    centre: Tensor
    size: Tensor
    iou: Tensor
    holds: Tensor
    """The share of the other box that lies in this one."""

    @classmethod
    def of(cls, boxes: Tensor, real: Tensor) -> Self:
        low, high = boxes.chunk(2, dim=-1)
        shared = intersection(boxes, boxes) * real[:, None]
        area = area_of(boxes)
        iou = shared / (area[:, :, None] + area[:, None] - shared)
        size = (high - low).clamp(min=1e-3)
        return cls(real, boxes, (low + high) / 2, size, iou, shared / area[:, None])

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    @cached_property
    def apart(self) -> Tensor:
        """Near 1 for boxes of two objects, and 0 for two boxes of one object or of its part."""
        nested = torch.maximum(self.holds, self.holds.mT)
        return ((0.9 - nested) / 0.4).clamp(0, 1) * self.real[:, None]

    def is_a_group(self, logits: Tensor, alike: Tensor | float = 0) -> Tensor:
        """(B, K) near 1 for a box that is mostly filled by smaller ones, which have logits as good
        or are `alike` (B, K, K)."""
        area, lead = self.size.prod(dim=-1), logits[:, None] - logits[..., None]
        share = area[:, None] / area[..., None]
        best_of_its_object = ~((self.iou > SAME_OBJECT_IOU) & (lead > 0)).any(dim=-1)
        members = (self.holds > INSIDE) & (share > DETAIL) & (share < 0.55)
        members &= best_of_its_object[:, None]
        filled = (members * share * (2 * (lead + 1)).sigmoid().clamp(min=alike)).sum(dim=-1)
        return ((filled - 0.4) / 0.3).clamp(0, 1)

    def is_a_part(self, logits: Tensor, single: Tensor) -> Tensor:
        """(B, K) near 1 for a box inside a `single` (B, K) object that has a logit as good."""
        area, lead = self.size.prod(dim=-1), logits[:, None] - logits[..., None]
        share = area[..., None] / area[:, None]
        wholes = (self.holds.mT > INSIDE) & (share > DETAIL) & (share < 0.5) & self.real[:, None]
        return (wholes * single[:, None] * (2 * lead).sigmoid()).amax(dim=-1)

    @property
    def at_the_edges(self) -> Tensor:
        """(B, K, 2) near 1 for a box that touches an edge of the image, across and down."""
        return (torch.minimum(self.boxes[..., :2], 1 - self.boxes[..., 2:]) * -50).exp()

    @property
    def log_side(self) -> Tensor:
        """(B, K) about 0 for a box of middling size."""
        return self.size.log().mean(dim=-1) + 1.5

    def without_padding(self, matches: Tensor) -> Tensor:
        """(B, K, C) logits, in which padding matches nothing."""
        return matches.masked_fill(~self.real[..., None], NO_MATCH)

    def softmax(self, logits: Tensor) -> Tensor:
        return logits.masked_fill(~self.real, -torch.inf).softmax(dim=1)

    def below_best(self, logits: Tensor) -> Tensor:
        """(B, K, C) logits less the best of each column."""
        return logits - logits.masked_fill(~self.real[..., None], -torch.inf).amax(1, keepdim=True)


def area_of(boxes: Tensor) -> Tensor:
    return ((boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])).clamp(min=TINY)


def intersection(first: Tensor, second: Tensor) -> Tensor:
    """(B, M, N) areas from (B, M, 4) and (B, N, 4) boxes."""
    x1, y1, x2, y2 = first[:, :, None].unbind(-1)
    u1, v1, u2, v2 = second[:, None].unbind(-1)
    width, height = x2.minimum(u2) - x1.maximum(u1), y2.minimum(v2) - y1.maximum(v1)
    return width.clamp(min=0) * height.clamp(min=0)


def iou_between(first: Tensor, second: Tensor) -> Tensor:
    """(B, M, N) from (B, M, 4) and (B, N, 4) boxes."""
    shared = intersection(first, second)
    return shared / (area_of(first)[:, :, None] + area_of(second)[:, None] - shared)


def iou_with(boxes: Tensor, box: Tensor) -> Tensor:
    """(B, K) from (B, K, 4) boxes and one (B, 4) box for each row."""
    return iou_between(boxes, box[:, None])[..., 0]
