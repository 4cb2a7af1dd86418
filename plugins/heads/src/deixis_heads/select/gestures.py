"""What a batch's pointing rays say of each box, given that any of them may be no gesture at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from deixis.cues.weights import weighted, weights
from deixis.samples import SAME_OBJECT_IOU, Box, Outline, Ray
from deixis_heads.expressions import Expression
from deixis_heads.select.layout import BoxLayout, area_of, intersection, iou_between
from deixis_heads.select.pointing import (
    Reach,
    gap_px,
    is_behind,
    is_the_finger,
    misses,
    reach_odds,
    reach_of,
)
from deixis_heads.select.usable import Usable, expects_a_gesture, is_bare
from deixis_heads.select.wholeness import Signs

ANY_LENGTH = 0.3
"""Assumed: how much a box's distance and size count if the ray's end may not be a fingertip."""
OWN_ARM = 0.003
"""Assumed: how often "that ..." means the arm that reaches in. No photo of the fit has a case."""


@dataclass(frozen=True)
class Gestures:
    """The N rays of B samples, each beside its sample's K boxes."""

    rays: list[Ray]
    rows: Tensor
    """(N,) the sample of each."""
    real: Tensor
    """(N, K) false for padding."""
    chances: Tensor
    """(N,) by the look of the speaker alone."""
    measured: Tensor
    """(N, 1) 1 for a ray that was measured on a body, and so ends at the hand."""
    worn: Tensor
    """(N, 1) 1 for a ray that is seen from the pointer's head, of which YouRefIt says nothing."""
    named: Tensor
    """(N, 1) 1 where the words give a kind of object."""
    place_signs: Signs
    """(N, K) each: where the box lies, in lengths of the arm."""
    object_signs: Signs
    """(N, K) each: what it holds."""
    own_arm: Tensor
    """(B, K) 1 for a box of the arm that reaches into the image, if the words point."""
    word_signs: Signs
    """(B,) each: whether the words call for a gesture."""

    @classmethod
    def of(
        cls,
        cues: Sequence[Usable],
        said: Sequence[Expression],
        outlines: Sequence[Sequence[Outline]],
        size_px: Tensor,
        layout: BoxLayout,
        box_signs: Signs,
    ) -> Self | None:
        """None if nobody in the batch may be pointing."""
        possible = [ray for each in cues for ray in each.rays]
        if not possible:
            return None
        boxes_px = layout.boxes * size_px.repeat(1, 2)[:, None]
        as_tensor = boxes_px.new_tensor
        rows = as_tensor([row for row, each in enumerate(cues) for _ in each.rays]).long()
        rays_px = as_tensor([each.ray[:4] for each in possible])
        speakers_px = as_tensor([each.speaker_px or (0, 0, 0, 0) for each in possible])
        reach = Reach(*as_tensor([reach_of(each.ray.source) for each in possible]).T[..., None])
        named = as_tensor([bool(each.kind) for each in said])[rows, None]
        # A box around several things counts against one of them, and for "those".
        single = as_tensor([-1 if each.is_plural else 1 for each in said])[rows, None]
        worn = as_tensor([[each.is_the_wearers(ray)] for each in cues for ray in each.rays])
        of_a_finger = as_tensor([[each.ray.source == "hand"] for each in possible])
        side_px = size_px.prod(dim=-1, keepdim=True).sqrt()[rows]
        outlined = torch.stack([_outlined(*pair) for pair in zip(boxes_px, outlines, strict=True)])
        own_arm = torch.stack(list(map(_is_own_arm, boxes_px, cues)))
        boxes_px = boxes_px[rows]

        by_distance, by_size = reach_odds(rays_px, boxes_px, reach)
        gap = gap_px(rays_px, boxes_px)
        miss_rad, radius_rad = misses(rays_px, boxes_px)
        in_the_way = (miss_rad.abs() < radius_rad) * box_signs["thing"][rows].exp()
        in_the_way = in_the_way * (1 - box_signs["body"][rows]) * (gap > 0)
        is_nearer = gap[:, None] < gap[..., None]
        place_signs = {
            "usual_distance": by_distance.log() * (1 - worn),
            "usual_size": by_size.log() * (1 - worn),
            "wearers_gap": worn * (gap / side_px * 10).clamp(max=4),
            "behind_the_hand": is_behind(rays_px, boxes_px).float(),
            "own_finger": is_the_finger(rays_px, boxes_px) * of_a_finger,
            "behind_another": (in_the_way[:, None] * is_nearer * layout.apart[rows]).amax(dim=-1),
        }
        on_speaker = intersection(boxes_px, speakers_px[:, None])[..., 0] / area_of(boxes_px)
        object_signs = {
            "on_speaker": on_speaker**2 * (1 - named),
            "group": box_signs["group"][rows] * single * named,
            "outlined": outlined[rows],
            "wearers_unknown_thing": -box_signs["thing"][rows] * worn * (1 - named),
        }
        word_signs = {
            "constant": as_tensor([1] * len(said)),
            "deictic": as_tensor([expects_a_gesture(each) for each in said]),
            "bare": as_tensor([expects_a_gesture(each) and is_bare(each) for each in said]),
        }
        return cls(
            rays=[each.ray for each in possible],
            rows=rows,
            real=layout.real[rows],
            chances=as_tensor([each.chance for each in possible]),
            measured=as_tensor([[each.speaker_px is not None] for each in possible]),
            worn=worn,
            named=named,
            place_signs=place_signs,
            object_signs=object_signs,
            own_arm=own_arm * word_signs["deictic"][:, None],
            word_signs=word_signs,
        )

    def odds(self, aimed: Tensor, strays: Tensor) -> tuple[Tensor, Tensor]:
        """How much likelier each box becomes: (N, K) by each ray, and (B, K) in all, which has
        the chance that nobody points too. `aimed` (N, K) is the log-odds of the directions."""
        scales = weights("ray")
        # Things of one kind are alike in size and tend to stand together, so a name weakens both.
        strength = 1 - self.named + scales["named"] * self.named
        place = strength * weighted("place", self.place_signs)
        # A tracker's rays may be sharper than YouRefIt's. That counts against the boxes beside a
        # ray, and not for those on it, or an idle arm that lines up with one would look certain.
        best_aimed = aimed.masked_fill(~self.real, -torch.inf).amax(dim=1, keepdim=True)
        beside = (aimed - best_aimed).clamp(max=0) * (1 - self.worn)
        measured = (scales["aim"] - 1) * beside + place
        drawn = ANY_LENGTH * place * (1 - self.named)
        logits = aimed + weighted("target", self.object_signs)
        logits = logits + torch.where(self.measured > 0, measured, drawn)

        by_look = strays.new_zeros(len(strays)).index_add(0, self.rows, self.chances)
        with_words = by_look.clamp(max=1) * weighted("words", self.word_signs).exp()
        points = (1 - strays[:, 0]) * with_words / (with_words + (1 - by_look).clamp(min=0))
        chances = points[self.rows] * self.chances / by_look[self.rows]
        by_ray = chances[:, None] * logits.exp()
        nobody = (1 - points)[:, None].expand(-1, by_ray.shape[1])
        # A sleeve matches "that coat" well, whether its hand points or not.
        apart = OWN_ARM**self.own_arm
        by_ray = by_ray * apart[self.rows]
        return by_ray, (nobody * apart).index_add(0, self.rows, by_ray)


def _outlined(boxes_px: Tensor, outlines: Sequence[Outline]) -> Tensor:
    """(K,) how well each box agrees with something that the masker found, from -0.5 to 0.5."""
    if not outlines:
        return torch.zeros_like(boxes_px[:, 0])
    iou = _iou(boxes_px, [each.box_px for each in outlines])
    return (iou * boxes_px.new_tensor([each.score for each in outlines]) ** 0.25).amax(dim=-1) - 0.5


def _is_own_arm(boxes_px: Tensor, cues: Usable) -> Tensor:
    """(K,) 1 for a box of an arm or hand that is seen without its body."""
    arms_px = [it.speaker_px for it in cues.rays if it.speaker_px and cues.is_alone(it)]
    if not arms_px:
        return torch.zeros_like(boxes_px[:, 0])
    return (_iou(boxes_px, arms_px).amax(dim=-1) >= SAME_OBJECT_IOU).float()


def _iou(boxes_px: Tensor, others: Sequence[Box]) -> Tensor:
    """(K, others)"""
    return iou_between(boxes_px[None], boxes_px.new_tensor([others]))[0]
