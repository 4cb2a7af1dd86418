"""How well each candidate's place fits the words: among its look-alikes, and by the landmark.

Every feature is measured along the direction that was asked for, so what is learnt of "left"
holds for "right", and a change of perspective is a change of sign.
"""

from collections.abc import Sequence
from typing import get_args

import torch
from torch import Tensor

from deixis_heads.expressions import Axis, Expression, Relation
from deixis_heads.matches import MATCHES
from deixis_heads.select.layout import BoxLayout

AXES: tuple[Axis, ...] = get_args(Axis)
RELATIONS: tuple[Relation, ...] = get_args(Relation)

RULE = (
    *(("towards", axis) for axis in AXES),
    *(("miscount", axis) for axis in AXES),
    *(("relation", relation) for relation in RELATIONS),
)
"""The first of the features, by their fitted weights' names. They count without training."""
FEATURES = len(RULE) + 2 * len(AXES) + len(RELATIONS) + 5

RIVAL_WITHIN = 2.0
"""A box whose looks are this many logits behind the best has even odds of counting as a rival."""


def evidence(
    looks: Tensor, matches: Tensor, layout: BoxLayout, said: Sequence[Expression]
) -> Tensor:
    """(B, K, FEATURES). The (B, K) logits `looks` tell which boxes are look-alikes."""
    behind = layout.below_best(looks[..., None])
    signs = looks.new_tensor([[e.sides.get(axis, 0) for axis in AXES] for e in said])[:, None]
    ordinal = looks.new_tensor([e.ordinal for e in said])[:, None, None]
    relation = looks.new_tensor([[e.relation == r for r in RELATIONS] for e in said])[:, None]
    position, apart, shares = along_axes(layout), layout.apart, layout.softmax(looks)
    along = position * signs

    rival = rivals(looks, layout)
    ahead = (10 * (along.mT[:, :, None] - along.mT[..., None])).sigmoid() * apart[:, None]
    rivals_ahead = (ahead @ rival[:, None])[..., 0].mT
    miscount = (rivals_ahead - (ordinal - 1)).abs()
    # "The middle one" has as many rivals to its left as to its right.
    sideways = (10 * (position[:, None, :, 0] - position[..., :1])).tanh() * apart
    miscount = torch.cat([miscount[..., :-1], (sideways @ rival).abs()], dim=-1)

    landmark = layout.softmax(2 * matches[..., MATCHES.index("landmark")])
    by_landmark = (relations(layout, apart) @ landmark[:, None, :, None])[..., 0].mT
    features = [
        along * (ordinal == 1),
        miscount.log1p() * signs.abs() * ordinal.clamp(max=2),
        ((by_landmark + 0.05).log() + 1.5) * relation,
        along - shares[:, None] @ along,
        signs.abs(),
        relation,
        (ordinal > 1).float(),
        behind.clamp(min=-10) / 3,
        (apart @ rival).log1p(),
        position[..., 2:4],
    ]
    return torch.cat([each.expand(*looks.shape, -1) for each in features], dim=-1)


def rivals(looks: Tensor, layout: BoxLayout) -> Tensor:
    """(B, K, 1): each box's weight as a look-alike. Several boxes of one object add up to 1."""
    rival = (2 * (layout.below_best(looks[..., None]) + RIVAL_WITHIN)).sigmoid()
    rival = rival * layout.real[..., None]
    return rival / ((1 - layout.apart) @ rival).clamp(min=1)


def along_axes(layout: BoxLayout) -> Tensor:
    """(B, K, axes), each from about -1 to 1. What stands lower and looks larger is nearer."""
    x, y = (2 * layout.centre - 1).unbind(-1)
    size = layout.log_side
    nearness = 2 * layout.boxes[..., 3] - 1.4 + size / 3
    return torch.stack([x, y, nearness, size, 1 - 2 * torch.hypot(x, y / 2)], dim=-1)


def relations(layout: BoxLayout, apart: Tensor) -> Tensor:
    """(B, relations, K, K): from 0 to 1, how well each box lies that way to each other one."""

    def less_other(values: Tensor) -> Tensor:
        return values[:, :, None] - values[:, None]

    def in_reach(axis: int) -> Tensor:
        centre, size = layout.centre[..., axis], layout.size[..., axis]
        return less_other(centre) / (size[:, :, None] + size[:, None]) * 2

    x, y, other = in_reach(0), in_reach(1), (1 - 1.5 * layout.iou).clamp(min=0)
    distance = torch.hypot(x, y).clamp(min=1e-3)
    close = other / (1 + (distance / 2) ** 2)
    loosely = other / (1 + distance / 6)
    nearer = (15 * less_other(layout.boxes[..., 3])).sigmoid()
    fits = {
        "left": loosely * (-x / distance).clamp(min=0),
        "right": loosely * (x / distance).clamp(min=0),
        "above": loosely * (-y / distance).clamp(min=0),
        "below": loosely * (y / distance).clamp(min=0),
        "front": close * nearer,
        "behind": close * (1 - nearer),
        "near": close * apart,
        "far": distance / (distance + 4),
        "with": torch.maximum(layout.holds, layout.holds.mT),
    }
    return torch.stack([fits[name] for name in RELATIONS], dim=1)
