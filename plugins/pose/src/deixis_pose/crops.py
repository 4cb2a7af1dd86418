"""Square, turned crops of an image, which is all that the networks take."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Points = NDArray[np.float64]

OVERLAP = 0.3
"""Neighbouring tiles share at least this much, so that what one cuts is whole in the next."""


class Crop(NamedTuple):
    x_px: float
    y_px: float
    """The centre."""
    side_px: float
    turn: float = 0
    """Clockwise, in radians."""

    @classmethod
    def upright(cls, centre: Points, side_px: float, up: Points) -> Self:
        """Turned so that the direction `up` points to its top."""
        return cls(centre[0], centre[1], side_px, math.atan2(up[0], -up[1]))

    @property
    def centre(self) -> Points:
        return np.array(self[:2])

    @property
    def axes(self) -> Points:
        """Its top edge and its left edge, as rows."""
        cos, sin = math.cos(self.turn), math.sin(self.turn)
        return np.asarray(self.side_px * np.array([[cos, sin], [-sin, cos]]))

    def is_like(self, other: "Crop") -> bool:
        """Whether a network would see much the same in both."""
        is_near = math.dist(self[:2], other[:2]) < 0.12 * self.side_px
        is_aligned = abs(math.remainder(self.turn - other.turn, math.tau)) < 0.4
        return is_near and is_aligned and 0.75 < other.side_px / self.side_px < 1.33

    def to_image(self, points: Points) -> Points:
        """From (..., 2) shares of the crop's side to the image's pixels."""
        placed: Points = (points - 0.5) @ self.axes + self.centre
        return placed


class Pyramid:
    """An image and smaller copies of it, so that a crop costs the same at any size."""

    def __init__(self, image: Image.Image) -> None:
        self.size = image.size
        self._levels = {1: image}

    def pixels(self, crop: Crop, side: int) -> NDArray[np.uint8]:
        """(side, side, 3), black beyond the image."""
        factor = 2 ** max(0, math.floor(math.log2(crop.side_px / side) + 0.3))
        across, down = crop.axes / side
        corner = crop.to_image(np.zeros(2))
        affine = np.column_stack([across, down, corner]).ravel() / factor
        cut = self._level(factor).transform(
            (side, side), Image.Transform.AFFINE, affine.tolist(), Image.Resampling.BILINEAR
        )
        return np.asarray(cut)

    def tiles(self, share: float) -> Iterator[Crop]:
        """Squares that cover the image, each about this share of its longer side."""
        side_px = share * max(self.size)
        if side_px < min(self.size) < 1.2 * side_px:  # one row then does for two
            side_px = min(self.size)

        def centres(length: int) -> Points:
            if length <= side_px:
                return np.array([length / 2])
            count = 1 + math.ceil((length - side_px) / (side_px * (1 - OVERLAP)))
            return np.linspace(side_px / 2, length - side_px / 2, count)

        width, height = self.size
        return (Crop(x, y, side_px) for y in centres(height) for x in centres(width))

    @property
    def is_blank(self) -> bool:
        """As behind a lens cap. Finding nobody is the longest search of all."""
        sampled = np.asarray(self._levels[1].resize((64, 64), Image.Resampling.NEAREST))
        return bool(np.ptp(sampled, axis=(0, 1)).max() < 8)

    def contains(self, points: Points) -> NDArray[np.bool_]:
        return np.asarray(((points >= 0) & (points <= self.size)).all(-1))

    def _level(self, factor: int) -> Image.Image:
        if factor not in self._levels:
            self._levels[factor] = self._level(factor // 2).reduce(2)
        return self._levels[factor]
