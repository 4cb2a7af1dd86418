"""How likely a ray is if it is meant for a given box.

The angle by which a ray misses the box's centre follows Student's t, wider for a box that looks
larger from the ray's origin.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor


class Aim(NamedTuple):
    scale_rad: float
    """The spread of the error for an object of no size."""
    share_of_radius: float
    """How much of the box's angular radius adds to that."""
    freedom: float
    """Student's degrees of freedom: the fewer, the heavier the tail."""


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
