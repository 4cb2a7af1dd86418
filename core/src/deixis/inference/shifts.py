"""Follows a place from one image of a scene to another, taken from nearly the same spot."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from deixis.samples import Box

SIDE_PX = 320
GRID = 96
"""The side of the square to which a region is scaled, to compare it."""
LOOK_GRID = 6
FAINT = 4
"""A contrast, in levels of 255, that is just above a camera's noise."""
WINDOW = np.outer(np.hanning(GRID), np.hanning(GRID)) ** 0.5

Floats = NDArray[np.float64]


class Miniature:
    """A small copy of an image. All boxes are in pixels of the original."""

    def __init__(self, image: Image.Image) -> None:
        self.size_px = image.size
        self._small = image.reduce(max(max(image.size) // SIDE_PX, 1))
        self._scale = self._small.width / image.width, self._small.height / image.height

    def shift_px(self, later: "Miniature") -> tuple[float, float]:
        """How far most of the scene has moved in the later image."""
        x, y = _best_shift(self._whole, later._whole)
        return x * self.size_px[0], y * self.size_px[1]

    def follow(self, box: Box, later: "Miniature") -> Box:
        """Where this place is in the later image. Near things move further than the scene does."""
        guess = shifted(box, *self.shift_px(later))
        side_px = max(3 * (box.x2 - box.x1), 3 * (box.y2 - box.y1), max(self.size_px) / 5)
        before = self._spectrum(_square_around(box, side_px))
        after = later._spectrum(_square_around(guess, side_px))
        # No further than this, or a look-alike beside it could pass for an object that has gone.
        reach_px = 0.6 * min(box.x2 - box.x1, box.y2 - box.y1)
        x, y = _best_shift(before, after, reach_px / side_px)
        return shifted(guess, x * side_px, y * side_px)

    def look(self, box: Box) -> Floats:
        """A box's colours on a coarse grid, as shares of the whole image's brightness."""
        colours: Floats = np.asarray(self._region(box, LOOK_GRID), float)
        return colours / self._brightness

    @cached_property
    def _brightness(self) -> float:
        return max(float(np.asarray(self._small).mean()), 1)

    @cached_property
    def _whole(self) -> NDArray[np.complex128]:
        return self._spectrum(Box(0, 0, *self.size_px))

    def _spectrum(self, box: Box) -> NDArray[np.complex128]:
        """Of the region's detail. Bold detail counts no more than faint, or a striped sleeve that
        moves would outweigh the room."""
        region = self._region(box, GRID)
        detail = np.asarray(region, float) - np.asarray(region.filter(ImageFilter.GaussianBlur(3)))
        return np.fft.rfft2(np.tanh(detail / FAINT).transpose(2, 0, 1) * WINDOW)

    def _region(self, box: Box, side: int) -> Image.Image:
        """What lies outside the image repeats its edge, which then makes no false line."""
        x1, y1, x2, y2 = map(round, box.scaled(*self._scale))
        columns = np.arange(x1, max(x2, x1 + 1)).clip(0, self._small.width - 1)
        rows = np.arange(y1, max(y2, y1 + 1)).clip(0, self._small.height - 1)
        region = Image.fromarray(np.asarray(self._small)[np.ix_(rows, columns)])
        return region.resize((side, side), Image.Resampling.BILINEAR)


def shifted(box: Box, x_px: float, y_px: float) -> Box:
    return Box(box.x1 + x_px, box.y1 + y_px, box.x2 + x_px, box.y2 + y_px)


def _square_around(box: Box, side_px: float) -> Box:
    half = side_px / 2
    return shifted(Box(-half, -half, half, half), (box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2)


def _best_shift(
    before: NDArray[np.complex128], after: NDArray[np.complex128], reach: float = 0.5
) -> tuple[float, float]:
    """By cross-correlation, as shares of the width and the height, up to `reach`."""
    match = np.fft.irfft2((after * before.conj()).sum(0))
    shares = np.fft.fftfreq(GRID)
    is_in_reach = np.hypot(shares[:, None], shares) <= reach
    row, column = np.unravel_index(np.where(is_in_reach, match, -np.inf).argmax(), match.shape)
    x = shares[column] + _between_cells(match[row], int(column)) / GRID
    y = shares[row] + _between_cells(match[:, column], int(row)) / GRID
    return float(x), float(y)


def _between_cells(values: Floats, peak: int) -> float:
    """How far from the peak's cell the top of a parabola through it and its neighbours lies."""
    before, top, after = values.take([peak - 1, peak, peak + 1], mode="wrap")
    bend = 2 * top - before - after
    return float(np.clip((after - before) / (2 * bend), -0.5, 0.5)) if bend > 0 else 0
