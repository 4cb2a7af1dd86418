"""The fitted weights by which a tracker and a scorer judge gestures and objects."""

from collections.abc import Mapping
from typing import Any

from deixis.cues.fitted import FITTED

__all__ = ["LIKELY", "weighted", "weights"]

LIKELY = 0.5
"""With this probability or more, a person counts as pointing."""


def weights(part: str) -> Mapping[str, float]:
    """One part of the fitted numbers, such as `"arm"`, by name."""
    return FITTED[part]


def weighted(part: str, signs: Mapping[str, Any]) -> Any:
    """The sum of these numbers, arrays or tensors, each times the weight of its name."""
    return sum(FITTED[part][name] * value for name, value in signs.items())
