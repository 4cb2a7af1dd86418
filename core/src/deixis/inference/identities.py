"""Gives an object the same id from one answer to the next, while it stays in view."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from deixis.inference.shifts import Miniature
from deixis.predictions import Prediction
from deixis.samples import Box, Picture
from deixis.samples.pictures import open_image

REMEMBERED = 16
"""Of more objects, those that were referred to longest ago are forgotten."""
LEAST_IOU = 0.4
"""Between a new box and an old one that was followed, so both their errors count."""
MOST_CHANGE = 0.2
"""How much the colours of one object may differ, as a share of the image's brightness."""


@dataclass
class Sighting:
    """Where an object was last seen."""

    object_id: int
    image: Miniature
    box: Box

    def is_like(self, image: Miniature, box: Box) -> bool:
        change = np.abs(self.image.look(self.box) - image.look(box)).max(-1)
        return bool(change.mean() < MOST_CHANGE)


class ObjectIds:
    """An id is never given to two objects. In doubt, an object gets a new one."""

    def __init__(self) -> None:
        self._sightings: list[Sighting] = []
        self._ids = count(1)
        self._latest: tuple[str, Miniature] | None = None

    def assign(self, prediction: Prediction, picture: Picture) -> Prediction:
        """The answer's box is in this picture. Its references are left alone."""
        if prediction.box is None or prediction.decision == "absent":
            return replace(prediction, object_id=None)
        return replace(prediction, object_id=self._identify(self._look_at(picture), prediction.box))

    def _look_at(self, picture: Picture) -> Miniature:
        """Follows each object into this picture. One that isn't there keeps its last sighting."""
        if self._latest and self._latest[0] == picture.digest:
            return self._latest[1]
        image = Miniature(open_image(picture))
        self._latest = picture.digest, image
        self._sightings = [each for each in self._sightings if each.image.size_px == image.size_px]
        for sighting in self._sightings:
            box = sighting.image.follow(sighting.box, image)
            if sighting.is_like(image, box):
                sighting.image, sighting.box = image, box
        return image

    def _identify(self, image: Miniature, box: Box) -> int:
        known = self._in_place(image, box) or self._moved(image, box)
        object_id = known.object_id if known else next(self._ids)
        others = [each for each in self._sightings if each is not known]
        self._sightings = [*others, Sighting(object_id, image, box)][-REMEMBERED:]
        return object_id

    def _in_place(self, image: Miniature, box: Box) -> Sighting | None:
        in_view = [each for each in self._sightings if each.image is image]
        nearest = max(in_view, key=lambda each: each.box.iou(box), default=None)
        return nearest if nearest and nearest.box.iou(box) >= LEAST_IOU else None

    def _moved(self, image: Miniature, box: Box) -> Sighting | None:
        """The one object that has left its place and looks like this, if this wasn't there yet."""
        found = []
        for sighting in self._sightings:
            if sighting.image is not image and sighting.is_like(image, box):
                earlier_box = image.follow(box, sighting.image)
                was_in_view = earlier_box.iou(Box(0, 0, *image.size_px)) > 0
                is_twin = sighting.is_like(sighting.image, earlier_box)
                if was_in_view and (earlier_box.iou(sighting.box) >= LEAST_IOU or not is_twin):
                    found.append(sighting)
        return found[0] if len(found) == 1 else None
