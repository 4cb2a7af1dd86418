"""Where two frames of a clip differ, so that a search can leave out the rest."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deixis.samples import Box

CELL_PX = 16
SAMPLES_ACROSS = 4
"""A cell's colour is the mean of this many pixels by this many, which evens out noise."""
CHANGE = 16
"""A cell has changed if its colour differs by more than this, of 255."""


class Cells:
    """A frame as a grid of mean colours."""

    def __init__(self, frame: Image.Image) -> None:
        columns, rows = (-(-side // CELL_PX) for side in frame.size)
        size = columns * SAMPLES_ACROSS, rows * SAMPLES_ACROSS
        samples = frame.resize(size, Image.Resampling.NEAREST)
        self._colours = np.asarray(samples.reduce(SAMPLES_ACROSS), np.int16)
        self._cell_px = np.divide(frame.size, (columns, rows))

    def changes_since(self, *earlier: Self) -> "Changes":
        """The cells that differ from every one of these frames."""
        changed = np.ones(self._colours.shape[:2], bool)
        for each in earlier:
            if each._colours.shape == self._colours.shape:
                changed &= np.abs(self._colours - each._colours).max(axis=-1) > CHANGE
        return Changes((np.argwhere(changed)[:, ::-1] + 0.5) * self._cell_px)


class Changes:
    def __init__(self, centres_px: NDArray[np.float64]) -> None:
        self._centres_px = centres_px

    def __bool__(self) -> bool:
        return len(self._centres_px) > 0

    @property
    def area_px(self) -> int:
        return len(self._centres_px) * CELL_PX**2

    @property
    def boxes(self) -> NDArray[np.float64]:
        """(N, 4)"""
        return np.hstack([self._centres_px - CELL_PX / 2, self._centres_px + CELL_PX / 2])

    def inside(self, box: Box) -> "Changes":
        return Changes(self._centres_px[self._lie_in(box)])

    def outside(self, box: Box) -> "Changes":
        return Changes(self._centres_px[~self._lie_in(box)])

    def _lie_in(self, box: Box) -> NDArray[np.bool_]:
        return np.asarray(((box[:2] <= self._centres_px) & (self._centres_px <= box[2:])).all(-1))
