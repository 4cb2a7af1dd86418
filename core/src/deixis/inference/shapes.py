"""Gives an answer its object's mask, and with depth its points, its centre and its size."""

from collections import deque
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deixis.contracts.masker import Masker
from deixis.geometry import Camera
from deixis.geometry.clouds import centre_and_size, object_points
from deixis.inference.locating import camera_of
from deixis.kit.errors import InputError
from deixis.predictions import Prediction
from deixis.samples import Box, Picture
from deixis.samples.masks import Mask
from deixis.samples.pictures import open_image

RECENT_MASKS = 8
"""So many are remembered, since a reply or another sentence often means the same object."""
NEARLY_SAME_IOU = 0.85
"""A detector's boxes for one object differ about this much from one wording to another."""


class _Known(NamedTuple):
    picture_digest: str
    box: Box
    serves_iou: float
    mask: Mask


class Shapes:
    """Without a masker or its weights, answers keep the point of their box, and get a note."""

    def __init__(self, masker: Masker | None) -> None:
        self._masker, self._why_none = masker, "features.masker is null"
        self._recent: deque[_Known] = deque(maxlen=RECENT_MASKS)

    def warm_up(self) -> bool:
        """Loads the masker now, to spare the first answer. Returns whether there is one."""
        try:
            if self._masker:
                self._masker.warm_up()
        except InputError as error:
            self._masker, self._why_none = None, str(error)
        return self._masker is not None

    def add(
        self,
        prediction: Prediction,
        picture: Picture,
        *,
        mask: bool = False,
        depth: NDArray[Any] | None = None,
        camera: Camera | None = None,
        depth_camera: Camera | None = None,
        **_: object,
    ) -> Prediction:
        """Takes the arguments of `LoadedModel.predict`. The answer's references are left alone."""
        answer = replace(prediction, mask=None, points_mm=None, size_mm=None)
        if answer.box is None or answer.decision == "absent" or (depth is None and not mask):
            return answer
        found = self._mask(picture, answer.box)
        if found is None:
            note = f"there is no mask: {self._why_none}"
            return answer.noting(note) if mask and note not in answer.notes else answer
        if mask:
            answer = replace(answer, mask=found.copy())
        if depth is None:
            return answer
        points_mm = object_points(
            found, np.asarray(depth), camera_of(picture, camera), depth_camera
        )
        if not len(points_mm):
            return answer
        centre_mm, size_mm = centre_and_size(points_mm)
        return replace(
            answer,
            point_mm=tuple(centre_mm.tolist()),
            size_mm=tuple(size_mm.tolist()),
            points_mm=points_mm.astype(np.float32) if mask else None,
        )

    def prepare(self, picture: Picture, box: Box) -> None:
        """Masks a box ahead of need. That serves any box that is nearly the same."""
        self._mask(picture, box, NEARLY_SAME_IOU)

    def _mask(self, picture: Picture, box: Box, serves_iou: float = 1) -> Mask | None:
        for known in self._recent.copy():
            is_served = known.box == box or known.box.iou(box) >= known.serves_iou
            if known.picture_digest == picture.digest and is_served:
                return known.mask
        if self._masker is None:
            return None
        try:
            found = self._masker.mask(open_image(picture), box)
        except InputError as error:
            self._masker, self._why_none = None, str(error)
            return None
        self._recent.append(_Known(picture.digest, box, serves_iou, found))
        return found
