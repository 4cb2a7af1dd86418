"""Lets the next utterance settle an answer whose decision was `ask`."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from deixis.contracts.language import Language, Question, Reply
from deixis.cues.motion import is_same_view, outline
from deixis.inference.decisions import ACT_ABOVE, decided
from deixis.inference.model import LoadedModel, Sight
from deixis.plugins.registry import Registry
from deixis.predictions import Alternative, Prediction
from deixis.samples import Sample
from deixis.samples.pictures import ImageLike, open_image
from deixis.spec.live import REPLY_S

LIKELY = 0.1
"""A reply is about the objects that have this share of the best one's score."""
SAME_OBJECT_IOU = 0.5
GESTURES = ("ray", "gaze", "cues")


def default_language() -> Language:
    language: Language = Registry().part("language", "english").build()
    return language


@dataclass(frozen=True)
class Turn:
    """A request, and what is known so far of the object that it means."""

    model: LoadedModel
    sight: Sight
    """The image that the prediction's boxes are in."""
    request: str
    given: Mapping[str, Any]
    """The other arguments of `predict`."""
    prediction: Prediction

    @classmethod
    def of(cls, model: LoadedModel, sight: Sight, request: str, given: Mapping[str, Any]) -> Self:
        return cls(model, sight, request, given, model.predict(sight, request, **given))

    @property
    def is_open(self) -> bool:
        return self.prediction.decision == "ask" and self.prediction.box is not None

    def read(self, text: str, language: Language) -> Reply | None:
        """What a text says to this turn's question; None if it is no reply."""
        scale = 1 / self.sight.picture.width, 1 / self.sight.picture.height
        objects = [replace(it, box=it.box.scaled(*scale)) for it in self._likely() if it.box]
        cues = self.given.get("cues") or (self.sight.seen and self.sight.seen.cues)
        asked = self.prediction.question or ""
        facing = cues.facing_camera if cues else None
        return language.reply(text, Question(self.request, asked, objects, facing))

    def after(self, reply: Reply, sight: Sight | None, given: Mapping[str, Any]) -> Self:
        """`sight` and `given` are of the reply's own moment, and matter if it leaves a choice."""
        likely = self._likely()
        kept = [likely[index] for index in reply.kept]
        if reply.request or len(kept) > 1:
            if sight and _has_gesture(sight, given):
                return self._asked_again(reply.request or self.request, kept, sight, given)
            if reply.request:
                before = {key: value for key, value in self.given.items() if key not in GESTURES}
                return self._asked_again(reply.request, kept, self.sight, before)
        if kept:
            is_chosen = len(kept) == 1 and (bool(kept[0].label) or not reply.only_rejects)
            return self._among(kept, is_chosen)
        if not reply.cancels and (faint := _objects(self.prediction)[len(likely) :]):
            return self._among(faint, is_chosen=False)
        gone = replace(self.prediction, decision="absent", question=None, score=0.0)
        note = "the speaker withdrew the request" if reply.cancels else "the reply leaves no object"
        return replace(self, prediction=gone.noting(note))

    def _likely(self) -> list[Alternative]:
        objects = _objects(self.prediction)
        return [it for it in objects if it.label or it.score >= LIKELY * objects[0].score]

    def _asked_again(
        self, request: str, kept: Sequence[Alternative], sight: Sight, given: Mapping[str, Any]
    ) -> Self:
        """The model's new answer, among the same objects unless they can't be what is meant."""
        fresh = self.of(self.model, sight, request, given)
        found = _objects(fresh.prediction)
        scores = [sum(each.score for each in found if _is_same(each, it)) for it in kept]
        outlines = (outline(open_image(each.picture)) for each in (self.sight, sight))
        is_elsewhere = 2 * sum(scores) <= sum(each.score for each in found)
        if fresh.prediction.decision == "absent" or is_elsewhere or not is_same_view(*outlines):
            return fresh
        rescored = [replace(it, score=score) for it, score in zip(kept, scores, strict=True)]
        told = replace(self.prediction, rays=fresh.prediction.rays, notes=fresh.prediction.notes)
        turn = replace(self, request=request, prediction=told)
        return turn._among(rescored, max(scores) >= ACT_ABOVE * sum(scores))

    def _among(self, objects: Sequence[Alternative], is_chosen: bool) -> Self:
        """These objects share the chance that any of those found was meant."""
        total = min(sum(each.score for each in _objects(self.prediction)), 1)
        scale = total / (sum(each.score for each in objects) or 1)
        ranked = sorted(objects, key=lambda each: -each.score)
        best, *others = (replace(it, score=it.score * scale, label=None) for it in ranked)
        narrowed = replace(
            self.prediction,
            box=best.box,
            point_mm=best.point_mm,
            score=best.score,
            alternatives=tuple(others),
            decision="act" if is_chosen else "ask",
            question=None,
            label=None,
        )
        sample = Sample(id="", image=self.sight.picture, text=self.request)
        narrowed = decided(narrowed, sample, self.model.task)
        shaped = self.model.shapes.add(narrowed, self.sight.picture, **self.given)
        return replace(self, prediction=shaped)


class Conversation:
    """Answers as its model does, but after an `ask` it takes the next text as the reply.

    A new request drops the question, and so does `reply_s` without a reply.
    """

    def __init__(
        self, model: LoadedModel, *, reply_s: float = REPLY_S, language: Language | None = None
    ) -> None:
        self.model, self._reply_s = model, reply_s
        self._language = language or default_language()
        self._asked: Turn | None = None
        self._until_s = 0.0

    def predict(self, image: ImageLike | Sight, text: str, **given: Any) -> Prediction:
        """Takes the arguments of `LoadedModel.predict`. A reply may bring a new `ray` or `gaze`."""
        asked = self._asked if time.monotonic() < self._until_s else None
        tracks = given.get("pointing", True) and given.get("ray") is given.get("cues") is None
        sight = self.model.see(image, pointing=tracks)
        if asked and (reply := asked.read(text, self._language)):
            turn = asked.after(reply, sight, given)
        else:
            turn = Turn.of(self.model, sight, text, given)
            if turn.prediction.decision == "absent":  # such as other talk, before the reply
                return turn.prediction
        self._asked = turn if turn.is_open else None
        self._until_s = time.monotonic() + self._reply_s
        return turn.prediction


def _objects(answer: Prediction) -> list[Alternative]:
    score = 1 if answer.score is None else answer.score
    best = Alternative(score, answer.box, point_mm=answer.point_mm, label=answer.label)
    return [each for each in (best, *answer.alternatives) if each.box]


def _is_same(one: Alternative, other: Alternative) -> bool:
    return bool(one.box and other.box and one.box.iou(other.box) >= SAME_OBJECT_IOU)


def _has_gesture(sight: Sight, given: Mapping[str, Any]) -> bool:
    cues = given.get("cues") or (sight.seen.cues if sight.seen else None)
    found = cues and (cues.gaze_px or any(ray.source != "head" for ray in cues.rays))
    return bool(found) or given.get("ray") is not None or given.get("gaze") is not None
