"""How well a box suits a pointing ray: by its direction, its distance and its size.

The angle by which a ray misses the box's centre follows Student's t, wider for a box that looks
larger from the ray's origin. Distance and size are log-normal, in lengths of the speaker's arm.
The constants come from tests/benchmarks/pointing_fit.py.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from deixis.learn import SecondLook
from deixis.samples import Box, Cues, Ray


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


AIMS = {
    "finger": Aim(0.051, 0.253, 1.378),
    "forearm": Aim(0.17, 0.305, 1.755),
    # Assumed, for want of data: a head turns only part of the way, and the eyes do the rest.
    "head": Aim(0.35, 0.3, 2.0),
    # YouRefIt has no knuckles, so this is from wrist to fingertip, in its largest quarter of hands.
    "hand": Aim(0.173, 0.201, 1.813),
}
REACHES = {
    "finger": Reach(1.0, -0.153, 0.777, -1.099, 0.442, 0.719),
    "forearm": Reach(3.089, 0.078, 0.696, -1.078, 0.565, 0.729),
}
# An arm is six fingers long. But a hand that is seen alone is close to the camera: its object is
# taken to be one to three times as far from it, which shrinks an arm and blurs its length.
REACHES["hand"] = REACHES["finger"]._replace(
    rays_per_arm=6 / math.sqrt(3), distance_spread=0.9, size_spread=0.9
)
LEEWAY = 0.25
"""In arms. A box's centre can lie a little short of the fingertip."""
ODD_REACHES = 0.03
"""Assumed: the share of gestures whose length in the image says nothing, as towards the camera."""
HAND_ARMS = 0.4
"""The side of the largest box that fits a hand: 26 cm, for an arm of 65."""
TOUCHED = 0.1
"""The share of YouRefIt's objects that are no larger, and lie under the fingertip."""

SEARCHED_ARMS = 2.9
"""How far past the fingertip more candidates are sought: 95% of YouRefIt's objects are nearer."""
ZOOMED_ARMS = 1.5
"""How far past it a zoomed look goes, for 80% of them. Those that are farther are also larger."""
SEARCHED_RAD = 0.36
"""The miss that 90% of YouRefIt's rays stay within."""
SMALL_OBJECT = 1 / 12
"""Of the image's side: two patches of OWL-ViT B/32. For less, a second look is zoomed."""
GAZE_REGION = 0.12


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
    """Two (B, K): how likely each box's distance is, and its size, where 1 is a typical one's."""
    distance, past, side = in_arms(rays_px, boxes_px, reach.rays_per_arm)
    further = past.log() - reach.distance
    larger = side.log() - reach.size - reach.size_slope * further
    # Other objects are spread evenly over the image, so there are more of them further out.
    typical = math.exp(reach.distance) - LEEWAY + 1 / reach.rays_per_arm
    by_distance = (-((further / reach.distance_spread) ** 2) / 2 - further).exp()
    by_size = (-((larger / reach.size_spread) ** 2) / 2).exp()
    return by_distance * typical / distance + ODD_REACHES, by_size + ODD_REACHES / 10


def fits_the_hand(rays_px: Tensor, boxes_px: Tensor, rays_per_arm: float) -> Tensor:
    """(B, K) whether each box holds the ray's end, and is no larger than a hand."""
    tip, (low, high) = rays_px[:, None, 2:], boxes_px.chunk(2, dim=-1)
    is_small = in_arms(rays_px, boxes_px, rays_per_arm)[2] < HAND_ARMS
    return ((low <= tip) & (tip <= high)).all(dim=-1) & is_small


def where_to_look(ray: Ray | None, cues: Cues, size_px: tuple[int, int]) -> SecondLook | None:
    """Along a pointing ray, or else around the gaze."""
    side_px = math.sqrt(math.prod(size_px))
    if ray is None:
        gaze = cues.gaze_px
        return gaze and _around([complex(*gaze)], GAZE_REGION * side_px, size_px, zoom=False)
    tip, along = complex(ray.x1, ray.y1), complex(ray.x1 - ray.x0, ray.y1 - ray.y0)
    reach = REACHES[ray.source]
    arm = along * reach.rays_per_arm
    # A ray that was not measured on a body may have any length.
    if cues.speaker_px is None:
        arm *= side_px / 3 / abs(arm)
    zoom = abs(arm) * math.exp(reach.size) < SMALL_OBJECT * side_px
    end = tip + arm * (ZOOMED_ARMS if zoom else SEARCHED_ARMS)
    aside = (end - tip + along) * 1j * math.tan(SEARCHED_RAD)
    return _around([tip, end - aside, end + aside], abs(arm) * 0.4, size_px, zoom)


def _around(
    points: list[complex], margin_px: float, size_px: tuple[int, int], zoom: bool
) -> SecondLook | None:
    xs, ys = [each.real for each in points], [each.imag for each in points]
    box = Box(min(xs) - margin_px, min(ys) - margin_px, max(xs) + margin_px, max(ys) + margin_px)
    region = Box(*(min(max(x, 0), 1) for x in box.scaled(1 / size_px[0], 1 / size_px[1])))
    return SecondLook(region, zoom) if region.area else None
