"""Masks what a person indicates while they still speak, so that the answer needn't wait for it."""

import math

from deixis.cues.gaze import RADIUS
from deixis.inference.model import LoadedModel
from deixis.live.dwelling import WAVER_RAD
from deixis.live.encoding import Encoded
from deixis.live.gestures import Gestures
from deixis.live.reader import Query
from deixis.samples import Cues, Sample


class Foresight:
    """It guesses once for each gesture that is held. A wrong guess only wastes some time."""

    def __init__(self, model: LoadedModel, gestures: Gestures) -> None:
        self._model, self._gestures = model, gestures
        self._previous = Cues()
        self._guessed: tuple[Encoded | None, Cues] = None, Cues()

    def prepare(self, so_far: Query, encoded: Encoded) -> None:
        picture = encoded.sight.picture
        if picture.encoded is None:  # a guess would cost as much as a whole answer
            return
        latest = self._gestures.usable(so_far)[-1]
        cues, _ = self._gestures.seen(so_far, latest, (picture.width, picture.height))
        previous, self._previous = self._previous, cues
        if not _aim_alike(cues, previous, picture.width):
            return
        frame, guessed = self._guessed
        if frame is encoded and _aim_alike(cues, guessed, picture.width):
            return
        self._guessed = encoded, cues
        context = tuple(sight.picture for sight in encoded.context if sight)
        sample = Sample(id="", image=picture, text="", cues=cues, context=context)
        (guess,) = self._model.predictor.predict([sample])
        if guess.box is not None:
            self._model.shapes.prepare(picture, guess.box)


def _aim_alike(one: Cues, other: Cues, width_px: int) -> bool:
    """By pointing if either has it, and else by gaze."""
    first, second = _direction(one), _direction(other)
    if first or second:
        return bool(first and second) and abs(first - second) < WAVER_RAD
    if one.gaze_px and other.gaze_px:
        return math.dist(one.gaze_px, other.gaze_px) < RADIUS * width_px
    return False


def _direction(cues: Cues) -> complex:
    """Of the pointing ray, with the length 1; or 0 if there is none."""
    for ray in cues.rays:
        along = complex(ray.x1 - ray.x0, ray.y1 - ray.y0)
        if ray.source != "head" and along:
            return along / abs(along)
    return 0
