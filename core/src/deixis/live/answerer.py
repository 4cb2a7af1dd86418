"""Does the slow part of a live answer: encoding, transcribing and predicting."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from deixis.contracts.sink import Answer
from deixis.contracts.transcriber import Transcriber
from deixis.cues.matching import with_gaze_of
from deixis.cues.observations import Observations
from deixis.cues.seen import Lack, Seen, from_gaze, only
from deixis.live.listener import GESTURE_MARGIN_NS, Listener, Query, Snapshot
from deixis.live.tracking import LiveTracker

if TYPE_CHECKING:
    from deixis.inference.model import LoadedModel, Sight

NO_ANSWER: Answer = {
    **dict.fromkeys(("box", "point_mm", "score", "presence", "decision", "question")),
    **dict.fromkeys(("view", "stamp_ns", "host_ns", "size_px")),
    "alternatives": [],
    "rays": [],
}


@dataclass
class Answerer:
    model: "LoadedModel"
    transcriber: Transcriber
    tracker: LiveTracker
    cues: Collection[str]
    listener: Listener
    _snapshot: Snapshot | None = None
    _sights: "tuple[Sight | None, ...]" = ()

    def warm_up(self) -> None:
        """Loads the weights, so that the first answer is as quick as the rest."""
        self.transcriber.warm_up()
        self.tracker.warm_up()
        self.model.predict(np.zeros((64, 64, 3), np.uint8), "a cup", pointing=False)

    def see(self, snapshot: Snapshot) -> None:
        if snapshot is not self._snapshot:
            images = (frame() if frame else None for frame in snapshot.views)
            self._sights = tuple(
                None if image is None else self.model.see(image, pointing=False) for image in images
            )
            self._snapshot = snapshot

    def answer(self, query: Query) -> Answer:
        snapshot, depth_camera = query.snapshot, self.listener.depth_camera
        self.see(snapshot)
        (transcript,) = self.transcriber.transcribe([query.sound])
        notes: list[str] = [] if transcript.text else [Lack.NO_WORDS]
        if transcript.doubtful:
            notes.append("the transcript is doubtful")
        sight, *context = self._sights
        if sight is None or None in context:
            notes.append("a camera delivered no usable frame")
        if sight is None:
            return {"text": transcript.text, **NO_ANSWER, "cues": [], "notes": notes}

        size_px = sight.picture.width, sight.picture.height
        camera = self.listener.camera and self.listener.camera.resized(*size_px)
        found, lacks = self._seen(query, size_px)
        cues = only(self.cues, found)
        depth = snapshot.depth() if snapshot.depth else None
        if depth is None and depth_camera:
            notes.append("no depth was delivered")
        prediction = self.model.predict(
            sight,
            transcript.text,
            cues=cues,
            context=[each for each in context if each],
            depth=depth if camera and depth_camera else None,
            camera=camera,
            depth_camera=depth_camera,
        )
        told = {
            "cues": [*(ray.source for ray in cues.rays), *["gaze"] * bool(cues.gaze_px)],
            "notes": [*notes, *lacks, *prediction.notes],
            "view": self.listener.view,
            "stamp_ns": snapshot.stamp_ns,
            "host_ns": snapshot.time_ns,
            "size_px": size_px,
        }
        return {"text": transcript.text, **NO_ANSWER, **prediction.to_json(), **told}

    def _seen(self, query: Query, size_px: tuple[int, int]) -> Seen:
        """Glasses' cues belong to their frame. A fixed camera's frame takes the gesture's apex."""
        listener, snapshot = self.listener, query.snapshot
        span_ns = query.start_ns - GESTURE_MARGIN_NS, query.end_ns + GESTURE_MARGIN_NS
        observed = Observations(
            size_px,
            listener.camera,
            listener.depth_camera,
            query.bodies,
            self.tracker.between(*span_ns),
            query.gazes if listener.is_worn else None,
        )
        if listener.is_worn:
            return observed.at(snapshot.time_ns)
        seen = observed.at(observed.apex_ns() or snapshot.time_ns)
        if "gaze" not in self.cues or not (snapshot.glasses and snapshot.views[0]):
            return seen
        if (worn := snapshot.glasses()) is None or (image := snapshot.views[0]()) is None:
            return seen
        gaze = from_gaze(query.gazes or (), snapshot.time_ns, (worn.shape[1], worn.shape[0]))
        return with_gaze_of(seen, image, worn, gaze.cues.gaze_px) if gaze.cues.gaze_px else seen
