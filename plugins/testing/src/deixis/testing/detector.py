"""The detector contract as a check."""

import numpy as np
from PIL import Image

from deixis.contracts.detector import Detector
from deixis.samples import SAME_OBJECT_IOU, Box

__all__ = ["check_detector"]

OTHER_PHRASES = ("object", "a. b? c!", "größe", "very " * 40 + "long phrase")


def check_detector(
    detector: Detector, image: Image.Image, phrase: str, box_px: Box | None = None
) -> None:
    """With `box_px`, the detector must find `phrase` there. Without, only the form is checked."""
    assert 0 < detector.threshold < 1, "the threshold must lie between 0 and 1"
    given, phrases = image.copy(), [*OTHER_PHRASES[:2], phrase, *OTHER_PHRASES[2:]]
    boxes_px, scores = _detected(detector, given, phrases)
    assert given == image.copy(), "the image must be left as it was"
    again = _detected(detector, given, phrases)
    assert np.array_equal(again[1], scores), "the same image must give the same scores"
    _detected(detector, Image.new("RGB", (64, 48), "grey"), [phrase])
    if box_px is None:
        return
    column = scores[:, phrases.index(phrase)]
    assert column.max(initial=0) >= detector.threshold, "the phrase must be found, in its column"
    best_px = Box(*boxes_px[column.argmax()])
    assert best_px.iou(box_px) >= SAME_OBJECT_IOU, "a box is x1, y1, x2, y2 in the image's pixels"


def _detected(
    detector: Detector, image: Image.Image, phrases: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    boxes_px, scores = (np.asarray(each, float) for each in detector.detect(image, phrases))
    if not boxes_px.size and not scores.size:
        return np.empty((0, 4)), np.empty((0, len(phrases)))
    assert boxes_px.shape == (len(boxes_px), 4), "boxes must be (N, 4)"
    assert scores.shape == (len(boxes_px), len(phrases)), "scores must be (N, phrases)"
    assert ((scores >= 0) & (scores <= 1)).all(), "scores must lie between 0 and 1"
    assert (boxes_px[:, :2] <= boxes_px[:, 2:]).all(), "a box must be x1, y1, x2, y2"
    return boxes_px, scores
