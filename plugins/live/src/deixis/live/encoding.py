"""Encodes an utterance's frames while it is spoken: one for each place where the camera rests."""

from collections import deque
from typing import NamedTuple
from weakref import WeakKeyDictionary

from PIL import Image

from deixis.cues.motion import Outline, is_same_view, outline
from deixis.inference.model import LoadedModel, Sight
from deixis.live.reader import Snapshot

KEPT_VIEWS = 4


class Encoded(NamedTuple):
    snapshot: Snapshot
    outline: Outline
    sight: Sight
    context: list[Sight | None]


class FrameEncoder:
    def __init__(self, model: LoadedModel) -> None:
        self._model = model
        self._encoded: deque[Encoded] = deque(maxlen=KEPT_VIEWS)
        self._previous: Outline | None = None
        self._outlines: WeakKeyDictionary[Snapshot, Outline] = WeakKeyDictionary()

    def at(self, snapshot: Snapshot, *, ahead: bool = False) -> Encoded | None:
        """This snapshot, or an encoded one of its utterance that shows the same view.

        None if there is no frame. `ahead` of need, a camera that still moves is left to settle.
        """
        if self._encoded and self._encoded[0].snapshot.utterance_ns != snapshot.utterance_ns:
            self._encoded.clear()
        frame, *others = snapshot.views
        image, shown = None, self._outlines.get(snapshot)
        if shown is None:
            if frame is None or (image := frame()) is None:
                return None
            shown = self._outlines[snapshot] = outline(Image.fromarray(image))
        previous, self._previous = self._previous, shown
        if same := [each for each in self._encoded if is_same_view(each.outline, shown)]:
            return same[-1]
        if ahead and self._encoded and not (previous is None or is_same_view(previous, shown)):
            return None
        if image is None and (frame is None or (image := frame()) is None):
            return None
        images = (other() if other else None for other in others)
        context = [None if it is None else self._model.see(it, pointing=False) for it in images]
        sight = self._model.see(image, pointing=False)
        self._encoded.append(encoded := Encoded(snapshot, shown, sight, context))
        return encoded
