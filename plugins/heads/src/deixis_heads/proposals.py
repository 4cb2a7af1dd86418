"""Chooses which of a detector's hundreds of boxes to offer as candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from deixis.learn import Candidates, Features
from deixis.samples import SAME_OBJECT_IOU, Box
from deixis_heads.matches import MATCHES, PHRASES, arm_logits
from deixis_heads.select.layout import BoxLayout
from deixis_heads.things import GROUPS, NAMES

__all__ = ["Proposals", "pairwise_iou"]

WAITS = {
    **dict.fromkeys(("text", "subject", "noun", "anything"), 1.0),
    **dict.fromkeys(("landmark", "second_landmark", "excluded"), 4.0),
}
"""The columns take turns at offering their next best box. A landmark needs few, so it waits."""
ARM_WAIT = 8.0
"""Arms and hands take turns too, as their outline may give a ray."""


@dataclass(frozen=True)
class Proposals:
    """All N boxes that a detector found in one image, scored against R texts."""

    tokens: Tensor
    """(N, D)"""
    pooled: Tensor
    boxes: Tensor
    """(N, 4)"""
    scores: Tensor
    """(R, N, MATCHES + NAMES)"""

    @classmethod
    def of(
        cls,
        seen: Features,
        boxes: Tensor,
        names: Tensor,
        phrases: Tensor,
        any_object: Tensor | None = None,
    ) -> Self:
        """From one image with a token for each of its boxes (N, 4), and their logits: (N, NAMES)
        and (R, N, PHRASES), which is NaN for a blank phrase. `any_object` (N,) stands in for
        the things that have none of the names."""
        boxes = boxes.clamp(0, 1)
        inside = (boxes[:, 2:] > boxes[:, :2]).all(dim=-1)
        inside |= ~inside.any()  # a sliver of an image still gets an answer
        names = names.expand(len(phrases), -1, -1)
        columns = {group: names[..., own].logsumexp(dim=-1) for group, own in GROUPS.items()}
        if any_object is not None:
            for group in ("anything", "pointable"):
                columns[group] = columns[group].maximum(any_object)
        phrases = torch.where(phrases.isnan(), columns["anything"][..., None], phrases)
        columns |= zip(PHRASES, phrases.unbind(-1), strict=True)
        scores = torch.cat([torch.stack([columns[name] for name in MATCHES], -1), names], -1)
        return cls(seen.tokens[0, inside], seen.pooled, boxes[inside], scores[:, inside])

    def best(self, count: int) -> Tensor:
        """(R, count) indices."""
        names = self.scores[..., len(MATCHES) :]
        columns = [self.scores[..., MATCHES.index(name)] for name in WAITS]
        scores = torch.stack([*columns, arm_logits(names), names[..., NAMES.index("hand")]], -1)
        ranks = scores.argsort(dim=1, descending=True, stable=True).argsort(dim=1)
        waits = scores.new_tensor([*WAITS.values(), ARM_WAIT, ARM_WAIT])
        starts = scores.new_tensor([0] * len(WAITS) + [1, 1])
        turns = (starts + ranks * waits).amin(dim=-1)
        return turns.argsort(dim=1, stable=True)[:, :count]

    def next_best_in(self, region: Box, offered: int, count: int) -> list[Tensor]:
        """For each text, distinct objects centred in the region that `best(offered)` left out."""
        low, high = self.boxes.new_tensor(region).chunk(2)
        centres = (self.boxes[:, :2] + self.boxes[:, 2:]) / 2
        [inside] = ((low <= centres) & (centres <= high)).all(dim=-1).nonzero(as_tuple=True)
        wanted = self.scores[:, inside, MATCHES.index("subject")]
        distinct = (inside[_distinct(self.boxes[inside], each)] for each in wanted)
        return [
            each[~torch.isin(each, taken)][:count]
            for each, taken in zip(distinct, self.best(offered), strict=True)
        ]

    def offer(self, chosen: Sequence[Tensor]) -> Candidates:
        """From each text's indices."""
        indices = pad_sequence(list(chosen), batch_first=True, padding_value=-1)
        features = Features(self.tokens[indices], indices >= 0, self.pooled.expand(len(chosen), -1))
        rows = torch.arange(len(chosen), device=indices.device)[:, None]
        return Candidates(features, self.boxes[indices], self.scores[rows, indices])


def pairwise_iou(boxes: Tensor) -> Tensor:
    """(N, N) from boxes (N, 4)."""
    return BoxLayout.of(boxes[None], torch.ones_like(boxes[None, :, 0], dtype=torch.bool)).iou[0]


def _distinct(boxes: Tensor, scores: Tensor) -> Tensor:
    """Non-maximum suppression. Importing torchvision's would add half to a first answer's time."""
    same = (pairwise_iou(boxes) > SAME_OBJECT_IOU).cpu().numpy()
    kept: list[int] = []
    for index in scores.argsort(descending=True, stable=True).tolist():
        if not same[index, kept].any():
            kept.append(index)
    return scores.new_tensor(kept, dtype=torch.long)
