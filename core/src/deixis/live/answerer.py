"""Does the slow part of a live answer: encoding, transcribing and predicting."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from deixis.contracts.transcriber import Transcriber
from deixis.cues.pointing import apex_ns
from deixis.cues.seen import Lack, Seen, from_body, from_gaze, only
from deixis.cues.speaker import body_at
from deixis.geometry import Camera
from deixis.live.listener import Look, Question

if TYPE_CHECKING:
    from deixis.inference.model import LoadedModel, Sight

Answer = dict[str, Any]
NO_ANSWER: Answer = {**dict.fromkeys(("box", "point_mm", "score", "presence")), "alternatives": []}


@dataclass
class Answerer:
    predictor: "LoadedModel"
    transcriber: Transcriber
    cues: Collection[str]
    camera: Camera | None
    depth_camera: Camera | None
    _look: Look | None = None
    _sights: "tuple[Sight | None, ...]" = ()

    def warm_up(self) -> None:
        """Loads the weights, so that the first answer is as quick as the rest."""
        self.transcriber.warm_up()
        self.predictor.predict(np.zeros((64, 64, 3), np.uint8), "a cup")

    def see(self, look: Look) -> None:
        if look is not self._look:
            images = (frame() if frame else None for frame in look.views)
            self._sights = tuple(None if x is None else self.predictor.see(x) for x in images)
            self._look = look

    def answer(self, question: Question) -> Answer:
        self.see(question.look)
        (transcript,) = self.transcriber.transcribe([question.sound])
        notes: list[str] = [] if transcript.text else [Lack.NO_WORDS]
        if transcript.doubtful:
            notes.append("the transcript is doubtful")
        sight, *context = self._sights
        if sight is None or None in context:
            notes.append("a camera delivered no usable frame")
        if sight is None:
            return {"text": transcript.text, **NO_ANSWER, "cues": [], "notes": notes}

        size_px = sight.picture.width, sight.picture.height
        camera = self.camera and self.camera.resized(*size_px)
        found, lacks = _seen(question, camera, size_px)
        cues = only(self.cues, found)
        depth = question.look.depth() if question.look.depth else None
        if depth is None and self.depth_camera:
            notes.append("no depth was delivered")
        prediction = self.predictor.predict(
            sight,
            transcript.text,
            cues=cues,
            context=[each for each in context if each],
            depth=depth if camera and self.depth_camera else None,
            camera=camera,
            depth_camera=self.depth_camera,
        )
        names = [*(ray.source for ray in cues.rays), *["gaze"] * bool(cues.gaze_px)]
        told = {"cues": names, "notes": [*notes, *lacks, *prediction.notes]}
        return {"text": transcript.text, **NO_ANSWER, **prediction.to_json(), **told}


def _seen(question: Question, camera: Camera | None, size_px: tuple[int, int]) -> Seen:
    """Gaze belongs to its frame. A fixed camera's frame takes the gesture at its apex."""
    if question.gazes is not None:
        return from_gaze(question.gazes, question.look.time_ns, size_px)
    if question.bodies is None:
        return Seen()
    time_ns = apex_ns(question.bodies) or question.look.time_ns
    return from_body(body_at(question.bodies, time_ns), camera)
