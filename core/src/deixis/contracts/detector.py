"""The detector contract."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from PIL.Image import Image

__all__ = ["Detections", "Detector"]


class Detections(NamedTuple):
    """N boxes, each scored against P phrases. There may be none, and they may overlap."""

    boxes_px: ArrayLike
    """(N, 4): x1, y1, x2, y2 in pixels of the image that was given."""
    scores: ArrayLike
    """(N, P) from 0 to 1: how well each box matches each phrase."""

    @classmethod
    def from_matches(
        cls, matches: Iterable[tuple[Sequence[float], str, float]], phrases: Sequence[str]
    ) -> Self:
        """From a detector that lists a box, one of the phrases and a score for each match."""
        boxes_px, scores = [], []
        for box_px, matched, score in matches:
            boxes_px.append(box_px)
            scores.append([score if phrase == matched else 0 for phrase in phrases])
        return cls(np.reshape(boxes_px, (-1, 4)), np.reshape(scores, (len(scores), len(phrases))))


class Detector(ABC):
    """Finds things by name. Deixis reads the sentence, and chooses among the boxes.

    It is built from its options, and should load its model on first use.
    """

    threshold: float = 0.3
    """The score from which a match is more often right than wrong. Give lower scores too."""
    device: str = "cpu"
    """Where to run, as torch names it. Deixis sets it before each call."""

    @abstractmethod
    def detect(self, image: Image, phrases: Sequence[str]) -> Detections:
        """Looks for distinct phrases in lower case, such as "red cup", in an upright RGB image.

        There are about 80: those from the sentence come first, then everyday names such as "hand",
        and "object" for any thing at all. A phrase that the detector doesn't know scores 0.
        """
