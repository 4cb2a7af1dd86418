"""How well a box suits a pointing ray: by its direction, its distance and its size.

The angle by which a ray misses the box's centre follows Student's t, wider for a box that looks
larger from the ray's origin. Distance and size are log-normal, in lengths of the speaker's arm.
Both are fitted to YouRefIt.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from deixis.cues.weights import weights
from deixis.learn import SecondLook
from deixis.samples import Box, RaySource
from deixis_heads.select.usable import Usable


class Aim(NamedTuple):
    scale_rad: float
    """The spread of the error for an object of no size."""
    share_of_radius: float
    """How much of the box's angular radius adds to that."""
    freedom: float
    """Student's degrees of freedom: the fewer, the heavier the tail."""


class Reach(NamedTuple):
    """Where things lie that people point at. An arm is the way from the eye to the fingertip."""

    rays_per_arm: float
    distance: float
    """The mean log of how far the box's centre is past the ray's end, plus `LEEWAY`, in arms."""
    distance_spread: float
    size: float
    """The mean log of the box's side in arms, at that distance."""
    size_slope: float
    """How the log size grows with the log distance."""
    size_spread: float


SOURCES: tuple[RaySource, ...] = ("finger", "forearm", "head", "hand")
"""In the order of a trained model's weights."""
HEAD_AIM = Aim(0.35, 0.3, 2.0)
"""Assumed, for want of data: a head turns only part of the way, and the eyes do the rest."""
FINGERS_PER_ARM = 6 / math.sqrt(3)
"""An arm is six fingers long. But a finger's ray is used where the hand is close to the camera, and
its object is taken to be one to three times as far from it."""
FINGERS_PER_HAND = 3
"""A box with a side of more finger lengths than this is too large to be the hand."""
LEEWAY = 0.25
"""In arms. A box's centre can lie a little short of the fingertip."""
ODD_REACHES = 0.03
"""Assumed: the share of gestures whose length in the image says nothing, as towards the camera."""
SMALL_OBJECT = 1 / 12
"""Of the image's side: two patches of OWL-ViT B/32. For less, a second look is zoomed."""
WORTH_A_ZOOM = 0.2
"""A zoomed look doubles the time, so it takes this probability that anyone points."""
AROUND_A_GAZE, AROUND_A_WEARERS_RAY = 0.12, 0.2
"""Of the image's side: how far a second look goes."""


def aim_of(source: RaySource) -> Aim:
    return HEAD_AIM if source == "head" else Aim(**weights(f"{source}_aim"))


def reach_of(source: RaySource) -> Reach:
    if source == "hand":
        return reach_of("finger")._replace(rays_per_arm=FINGERS_PER_ARM)
    return Reach(**weights(f"{source}_reach"))


def misses(rays_px: Tensor, boxes_px: Tensor) -> tuple[Tensor, Tensor]:
    """The angles from (B, 4) rays to the centres of (B, K, 4) boxes, and the boxes' radii.

    Both are (B, K), in radians.
    """
    origin, tip = rays_px[:, None].chunk(2, dim=-1)
    low, high = boxes_px.chunk(2, dim=-1)
    along, towards = tip - origin, (low + high) / 2 - origin
    turn = torch.atan2(*towards.flip(-1).unbind(-1)) - torch.atan2(*along.flip(-1).unbind(-1))
    radius_rad = torch.atan2((high - low).norm(dim=-1) / 2, towards.norm(dim=-1))
    return (turn + math.pi) % math.tau - math.pi, radius_rad


def log_odds(miss_rad: Tensor, radius_rad: Tensor, aim: Tensor) -> Tensor:
    """The log of how much likelier each miss is than by chance. `aim` is (..., 3), as in `Aim`."""
    scale_rad, share, freedom = aim.unbind(-1)
    spread = torch.hypot(scale_rad, share * radius_rad)
    density = torch.distributions.StudentT(freedom, 0, spread, validate_args=False)
    odds: Tensor = density.log_prob(miss_rad) + math.log(math.tau)
    return odds


def in_arms(rays_px: Tensor, boxes_px: Tensor, rays_per_arm: float) -> tuple[Tensor, ...]:
    """Three (B, K): each box's distance from the origin, that as in `Reach`, and its side."""
    origin, tip = rays_px[:, None].chunk(2, dim=-1)
    low, high = boxes_px.chunk(2, dim=-1)
    arm_px = ((tip - origin).norm(dim=-1) * rays_per_arm).clamp(min=1e-3)
    distance = ((low + high) / 2 - origin).norm(dim=-1) / arm_px
    side = (high - low).prod(dim=-1).sqrt() / arm_px
    return tuple(x.clamp(min=1e-3) for x in (distance, distance - 1 / rays_per_arm + LEEWAY, side))


def reach_odds(rays_px: Tensor, boxes_px: Tensor, reach: Reach) -> tuple[Tensor, Tensor]:
    """Two (B, K): how likely each box's distance is, and its size, where 1 is a typical one's.

    The fields of `reach` are tensors (B, 1).
    """
    distance, past, side = in_arms(rays_px, boxes_px, reach.rays_per_arm)
    further = past.log() - reach.distance
    larger = side.log() - reach.size - reach.size_slope * further
    # Other objects are spread evenly over the image, so there are more of them further out.
    typical = math.e**reach.distance - LEEWAY + 1 / reach.rays_per_arm
    by_distance = (-((further / reach.distance_spread) ** 2) / 2 - further).exp()
    by_size = (-((larger / reach.size_spread) ** 2) / 2).exp()
    return by_distance * typical / distance + ODD_REACHES, by_size + ODD_REACHES


def gap_px(rays_px: Tensor, boxes_px: Tensor) -> Tensor:
    """(B, K) from the ray's end to the nearest point of each box."""
    tip_px = rays_px[:, None, 2:]
    gaps: Tensor = (tip_px.clamp(*boxes_px.chunk(2, dim=-1)) - tip_px).norm(dim=-1)
    return gaps


def is_behind(rays_px: Tensor, boxes_px: Tensor) -> Tensor:
    """(B, K) whether each box's centre lies short of the ray's end."""
    origin, tip = rays_px[:, None].chunk(2, dim=-1)
    centres = (boxes_px[..., :2] + boxes_px[..., 2:]) / 2
    return ((centres - tip) * (tip - origin)).sum(dim=-1) < 0


def is_the_finger(rays_px: Tensor, boxes_px: Tensor) -> Tensor:
    """(B, K) whether each box is a small one around the middle of a finger's ray."""
    knuckle, tip = rays_px[:, None].chunk(2, dim=-1)
    low, high = boxes_px.chunk(2, dim=-1)
    middle = (knuckle + tip) / 2
    is_small = (high - low).prod(dim=-1).sqrt() < FINGERS_PER_HAND * (tip - knuckle).norm(dim=-1)
    is_around: Tensor = ((low <= middle) & (middle <= high)).all(dim=-1)
    return is_around.logical_and(is_small)


def where_to_look(cues: Usable, size_px: tuple[int, int], *, near: bool = False) -> SecondLook:
    """Along the likeliest ray, where 95% of YouRefIt's objects lie, or 80% with `near`.

    The look is zoomed if the speaker is so small in the image that their object will be too. It is
    also zoomed from the pointer's head, whose wide view shows things small.
    """
    [(ray, _, speaker_px), *_], side_px = cues.rays, math.sqrt(math.prod(size_px))
    tip, along = complex(ray.x1, ray.y1), complex(ray.x1 - ray.x0, ray.y1 - ray.y0)
    if cues.is_the_wearers(cues.rays[0]):
        margin_px = AROUND_A_WEARERS_RAY * side_px
        ahead = tip + along / abs(along) * margin_px / 2
        return SecondLook(_around([ahead], margin_px, size_px), cues.chance >= WORTH_A_ZOOM)
    reach, extent = reach_of(ray.source), weights("second_look")
    # A ray that was not measured on a body may have any length.
    arm = along * (reach.rays_per_arm if speaker_px else side_px / 3 / abs(along))
    is_far = abs(arm) * math.exp(reach.size) < SMALL_OBJECT * side_px
    zoom = is_far and cues.chance >= WORTH_A_ZOOM
    end = tip + arm * extent["zoomed_arms" if near or zoom else "arms"]
    aside = (end - tip + along) * 1j * math.tan(extent["miss_rad"])
    return SecondLook(_around([tip, end - aside, end + aside], abs(arm) * 0.4, size_px), zoom)


def look_around(point_px: tuple[float, float], size_px: tuple[int, int]) -> SecondLook:
    margin_px = AROUND_A_GAZE * math.sqrt(math.prod(size_px))
    return SecondLook(_around([complex(*point_px)], margin_px, size_px))


def _around(points: list[complex], margin_px: float, size_px: tuple[int, int]) -> Box:
    xs, ys = [each.real for each in points], [each.imag for each in points]
    box = Box(min(xs) - margin_px, min(ys) - margin_px, max(xs) + margin_px, max(ys) + margin_px)
    return Box(*(min(max(x, 0), 1) for x in box.scaled(1 / size_px[0], 1 / size_px[1])))
