"""An ideal camera in the room.

The room's frame is in mm: x to the exo camera's right, y away from it, z up from the floor.
This file shares no code with `deixis.geometry`, so that each can check the other.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Point = tuple[float, float, float]

UP = np.array([0.0, 0.0, 1.0])


def unit(vectors: Array) -> Array:
    result: Array = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return result


def as_point(vector: Array) -> Point:
    x, y, z = vector.tolist()
    return x, y, z


@dataclass(frozen=True)
class Viewpoint:
    position_mm: Point
    forward: Point
    width: int
    height: int
    focal_px: float

    @cached_property
    def rotation(self) -> Array:
        """Its rows are the camera's right, down and forward."""
        forward = unit(np.array(self.forward))
        right = unit(np.cross(forward, UP))
        return np.array([right, np.cross(forward, right), forward], np.float32)

    @property
    def centre_px(self) -> tuple[float, float]:
        return (self.width - 1) / 2, (self.height - 1) / 2

    def resized(self, width: int) -> Self:
        scale = width / self.width
        return replace(
            self, width=width, height=round(self.height * scale), focal_px=self.focal_px * scale
        )

    def in_frame(self, points_mm: Array) -> Array:
        """(3,) or (N, 3) points of the room, in the camera's own frame."""
        result: Array = (self.rotation @ (points_mm - np.array(self.position_mm, "f")).T).T
        return result

    def project(self, points_mm: Array) -> tuple[Array, Array, Array]:
        """Each point's column, row and depth."""
        x, y, z = self.in_frame(points_mm).T
        scale = self.focal_px / np.maximum(z, 1)
        return x * scale + self.centre_px[0], y * scale + self.centre_px[1], z

    def rays(self) -> Array:
        """(3, H, W): each pixel's direction in the room, scaled to a depth of 1."""
        x = (np.arange(self.width, dtype=np.float32) - self.centre_px[0]) / self.focal_px
        y = (np.arange(self.height, dtype=np.float32) - self.centre_px[1]) / self.focal_px
        right, down, forward = self.rotation[:, :, None, None]
        result: Array = right * x + (down * y[:, None] + forward)
        return result
