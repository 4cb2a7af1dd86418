"""Asks a proposing backbone for candidates: in a whole image, or in a second look at a part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple, Self

import numpy as np
import torch
from PIL.Image import Image, Resampling
from torch import Tensor

from deixis.learn.backbone import DetectingBackbone, ProposingBackbone
from deixis.learn.requests import Record
from deixis.learn.tensors import Candidates, Features, SecondLook
from deixis.samples import SAME_OBJECT_IOU, Box

THUMBNAIL_PX = 8
CUT_WITHIN = 0.01
"""A box this near an edge of a zoomed region holds only part of its object."""


class Crops:
    """Remembers the last zoomed crop, since each sentence about a gesture looks along its ray."""

    _last: tuple[Image, Features] | None = None

    def encoded(self, backbone: ProposingBackbone, crop: Image) -> Features:
        last = self._last
        if last is None or last[0] != crop:
            self._last = last = crop, backbone.encode_images([crop])
        return last[1]


class Proposer(NamedTuple):
    """A backbone's candidates for some texts: in the image, in a crop of it, and in a region."""

    whole: Callable[[], Candidates]
    crop: Callable[[Image], Candidates]
    region: Callable[[Box], Candidates | None]

    @classmethod
    def apart(
        cls,
        backbone: ProposingBackbone,
        image: Image,
        seen: Features,
        texts: Features,
        crops: Crops,
    ) -> Self:
        return cls(
            partial(backbone.propose, seen, image.size, texts),
            lambda crop: backbone.propose(crops.encoded(backbone, crop), crop.size, texts),
            partial(backbone.propose_in, seen, image.size, texts),
        )

    @classmethod
    def joint(cls, backbone: DetectingBackbone, image: Image, text: str) -> Self:
        return cls(
            partial(backbone.propose, image, text),
            lambda crop: backbone.propose(crop, text),
            partial(backbone.propose_in, image, text),
        )


def candidates(
    propose: Proposer, image: Image, looks: Sequence[SecondLook | None]
) -> Iterator[tuple[Features, Record]]:
    """For each text and its look: the candidates' tokens, and their boxes, scores and pixels."""

    @cache
    def proposed(look: SecondLook | None) -> Candidates:
        if look is None:
            return propose.whole()
        if look.zoom:
            return _on_the_scale_of(proposed(None), _zoomed(propose, image, look.region))
        more = propose.region(look.region)
        return more or _only(proposed(None), torch.zeros_like(proposed(None).features.mask))

    for row, look in enumerate(looks):
        found = proposed(look)
        real = found.features.mask[row]
        boxes, scores = (each[row][real].float().cpu() for each in (found.boxes, found.scores))
        about = {"boxes": boxes, "scores": scores, "thumbnails": _thumbnails(image, boxes)}
        yield found.features[row : row + 1], about


def _zoomed(propose: Proposer, image: Image, region: Box) -> Candidates:
    x1, y1, x2, y2 = map(round, region.scaled(*image.size))
    crop = image.crop((x1, y1, max(x2, x1 + 1), max(y2, y1 + 1)))
    found = propose.crop(crop)
    edges, whole = found.boxes.new_tensor(region), found.boxes.new_tensor([0, 0, 1, 1])
    cut = (((found.boxes - whole).abs() < CUT_WITHIN) & (edges != whole)).any(dim=-1)
    boxes = edges[:2].repeat(2) + found.boxes * (edges[2:] - edges[:2]).repeat(2)
    return _only(replace(found, boxes=boxes), ~cut)


def _on_the_scale_of(whole: Candidates, zoomed: Candidates) -> Candidates:
    """An enlarged crop is blurred and has no context, so a detector scores all of it too low.

    Each column of scores is raised by the median loss of the objects that both looks found.
    """
    low, high = whole.boxes[:, None].chunk(2, dim=-1)
    start, end = zoomed.boxes[:, :, None].chunk(2, dim=-1)
    shared = (high.minimum(end) - low.maximum(start)).clamp(min=0).prod(dim=-1)
    iou = shared / ((high - low).prod(dim=-1) + (end - start).prod(dim=-1) - shared)
    best, twins = (iou.nan_to_num() * whole.features.mask[:, None]).max(dim=-1)
    lost = whole.scores.take_along_dim(twins[..., None], dim=1) - zoomed.scores
    in_both = (best >= SAME_OBJECT_IOU) & zoomed.features.mask
    lost = lost.masked_fill(~in_both[..., None], torch.nan).nanmedian(dim=1, keepdim=True).values
    return replace(zoomed, scores=zoomed.scores + lost.nan_to_num().clamp(min=0))


def _only(found: Candidates, kept: Tensor) -> Candidates:
    return replace(found, features=replace(found.features, mask=found.features.mask & kept))


def _thumbnails(image: Image, boxes: Tensor) -> Tensor:
    """Single pixels and not means, as the mean of red and green stripes is neither."""
    size = THUMBNAIL_PX, THUMBNAIL_PX
    boxes_px = (Box(*box).scaled(*image.size) for box in boxes.clamp(0, 1).tolist())
    pixels = np.array([image.resize(size, Resampling.NEAREST, box) for box in boxes_px], np.uint8)
    return torch.from_numpy(pixels.reshape(-1, *size, 3))
