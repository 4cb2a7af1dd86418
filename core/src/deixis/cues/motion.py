"""Whether two images show a scene from the same place, so that a pixel means the same in both."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIDE_PX, EDGE = 160, 10
MOST_CHANGED = 0.35
"""The share of edges that may change. A person's gesture changes up to 0.3 of them, and a camera
that turns by a 300th of its view about half."""

Outline = NDArray[np.int16]


def outline(image: Image.Image) -> Outline:
    """All that `is_same_view` needs of an image."""
    small = image.convert("L")
    small.thumbnail((SIDE_PX, SIDE_PX), Image.Resampling.BOX)
    return np.asarray(small, np.int16)


def is_same_view(first: Outline, second: Outline) -> bool:
    """Whether most edges of the first are in their place in the second."""
    if first.shape != second.shape:
        return False
    for axis in (0, 1):  # a turn leaves the edges along it as they were
        before, after = np.diff(first, axis=axis), np.diff(second, axis=axis)
        edges = abs(before) >= EDGE
        if (edges & (2 * abs(after - before) > abs(before))).sum() > MOST_CHANGED * edges.sum():
            return False
    return bool(np.median(abs(second - first)) < EDGE)
