"""Tells a sensor's depth from a 16-bit grey picture that was stored as depth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis.sessions.frames import FrameStream

LEAST_EDGES = 20
"""Of holes, counted along the rows."""
LEAST_RIM_DEPTH = 0.15
"""Beside its holes, as a share of the frame's greatest depths."""
LARGEST_STEP = 0.005
"""Between three in four pairs of pixels that lie two apart, as a share of the frame's range. It is
about 0.003 in a RealSense's or a Kinect's depth, and 0.04 in a photo."""


def is_surely_depth(stream: FrameStream) -> bool:
    """By its first, middle and last frame. Depth whose holes were filled can't be told."""
    indices = sorted({0, len(stream) // 2, len(stream) - 1})
    return all(_has_holes(item.data) and _is_smooth(item.data) for item in stream.items(indices))


def _has_holes(values: NDArray[Any]) -> bool:
    """A sensor gives zeros right beside far values. A picture fades to black, or has a border."""
    is_zero = values == 0
    is_edge = is_zero[:, :-1] != is_zero[:, 1:]
    inner_edges = is_edge.sum() - is_zero[:, [0, -1]].sum(where=is_edge.any(1, keepdims=True))
    if inner_edges < LEAST_EDGES:
        return False
    rim = np.maximum(values[:, :-1], values[:, 1:])[is_edge]
    return bool(np.median(rim) > LEAST_RIM_DEPTH * np.percentile(values, 99))


def _is_smooth(values: NDArray[Any]) -> bool:
    nearest, farthest = np.percentile(values[values > 0], (1, 99))
    steps = np.abs(values[:, 2:].astype(int) - values[:, :-2])
    return bool(np.percentile(steps, 75) <= LARGEST_STEP * (farthest - nearest))
