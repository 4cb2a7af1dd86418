"""A ray from the outline of an arm that reaches in from the image's edge.

A hand network fails on gloves, and on a hand that is seen from behind, as its owner sees it. But
a detector still finds the arm, and a masker outlines it. The fingertip is then the point farthest
from where the arm comes in.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor

from deixis.contracts.masker import Mask, Masker
from deixis.samples import Box, Ray
from deixis_heads.matches import NAMES, arm_logits, name_logits
from deixis_heads.select.layout import area_of, intersection

AT_THE_EDGE = 0.02
"""A share of the image's width or height."""
NEAR_BODY = 0.1
"""If a body fills this share of the image, the speaker is in view, and no arm is sought."""
FAINTEST_ARM = -7.5
"""With a lower logit, a box isn't worth the masker's time."""
LAST_PART = 1 / 3
"""The share of the outline's length that gives its direction and its width."""
SAMPLED_PX = 256


class OutlinedArm(NamedTuple):
    ray: Ray
    """As long as the arm's end is wide, and so about as long as a finger."""
    box_px: Box
    signs: dict[str, float]
    """That it points."""


def find_arm(
    image: Image, boxes: Tensor, scores: Tensor, bodies_px: tuple[Box, ...], masker: Masker
) -> OutlinedArm | None:
    """Among K candidates, as fractions of the image. The arms of these bodies are already known."""
    names = name_logits(scores)
    if names is None or any(body.area > NEAR_BODY * math.prod(image.size) for body in bodies_px):
        return None
    boxes_px = boxes * boxes.new_tensor(image.size * 2)
    logits = arm_logits(names)
    is_human = (logits > FAINTEST_ARM) & (logits > logits.quantile(0.25) + 1)  # and stands out
    at_the_edge = torch.minimum(boxes[:, :2], 1 - boxes[:, 2:]).amin(dim=-1) < AT_THE_EDGE
    known_px = boxes.new_tensor([*bodies_px, (0, 0, 0, 0)])
    on_a_body = intersection(boxes_px[None], known_px[None])[0].amax(-1) > area_of(boxes_px) / 2
    is_arm = is_human & at_the_edge & ~on_a_body
    if not is_arm.any():
        return None
    best = (logits + area_of(boxes).log() / 4).masked_fill(~is_arm, -torch.inf).argmax()
    arm_px = boxes_px[best]
    mask = masker.mask(image, Box(*arm_px.tolist()))

    # The box of a sleeve, or its mask, often stops at the wrist.
    overlaps = intersection(boxes_px[None], arm_px[None, None])[0, :, 0] > 0
    is_smaller = area_of(boxes_px) < area_of(arm_px) / 2
    is_hand = is_human & overlaps & is_smaller
    if is_hand.any():
        hands = names[:, NAMES.index("hand")].masked_fill(~is_hand, -torch.inf)
        mask = mask | masker.mask(image, Box(*boxes_px[hands.argmax()].tolist()))
    return arm_of(mask)


def arm_of(mask: Mask) -> OutlinedArm | None:
    """None for a mask that is too small to have a direction."""
    step = max(max(mask.shape) // SAMPLED_PX, 1)
    points_px = (np.argwhere(mask[::step, ::step])[:, ::-1] + 0.5) * step
    if len(points_px) < 20:
        return None
    size_px = np.array(mask.shape[::-1])
    from_the_edge = (np.minimum(points_px, size_px - points_px) / size_px).min(axis=1)
    base_px = points_px[from_the_edge < from_the_edge.min() + AT_THE_EDGE].mean(axis=0)
    lengths_px = np.linalg.norm(points_px - base_px, axis=1)
    tip = lengths_px.argmax()
    tip_px, reach_px = points_px[tip], LAST_PART * lengths_px[tip]

    last_px = points_px[np.linalg.norm(points_px - tip_px, axis=1) <= reach_px]
    along = tip_px - last_px.mean(axis=0)
    if not along.any():
        return None
    width_px = len(last_px) * step**2 / reach_px
    start_px = tip_px - along / np.linalg.norm(along) * width_px
    (x0, y0), (x1, y1) = start_px.tolist(), tip_px.tolist()
    ray = Ray(x0, y0, x1, y1, "hand")
    signs = {
        "constant": 1,
        "slender": float(np.log(lengths_px[tip] / width_px)) - 1,
    }
    box_px = Box(*points_px.min(axis=0).tolist(), *points_px.max(axis=0).tolist())
    return OutlinedArm(ray, box_px, signs)
