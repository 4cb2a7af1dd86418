"""Tells a sensor's depth from a 16-bit grey picture that was stored as depth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis.sessions.frames import FrameStream

LEAST_RIM = 0.002
"""The share of a frame's pixels that lie beside a hole."""
LEAST_RIM_DEPTH = 0.15
"""Beside its holes, as a share of the frame's greatest depths."""


def is_surely_depth(stream: FrameStream) -> bool:
    """By its first, middle and last frame. Depth whose holes were filled can't be told."""
    indices = sorted({0, len(stream) // 2, len(stream) - 1})
    return all(_has_holes(item.data) for item in stream.items(indices))


def _has_holes(values: NDArray[Any]) -> bool:
    """A sensor gives zeros in ragged patches, right beside far values. A picture fades to black."""
    left, right = values[:, :-1], values[:, 1:]
    is_edge = (left == 0) != (right == 0)
    rim = np.maximum(left, right)[is_edge]
    # A black border has two edges in each row.
    is_ragged = len(rim) > max(LEAST_RIM * values.size, 2 * len(values))
    return is_ragged and bool(np.median(rim) > LEAST_RIM_DEPTH * np.percentile(values, 99))
