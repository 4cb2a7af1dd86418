"""Does the slow part of a live answer: transcribing, predicting, and taking replies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from deixis.contracts.language import Language
from deixis.contracts.sink import Answer
from deixis.contracts.transcriber import Transcriber, Transcript
from deixis.cues.seen import MissingCue
from deixis.inference.conversation import Turn
from deixis.inference.model import LoadedModel, Sight
from deixis.live.encoding import FrameEncoder
from deixis.live.gestures import Gestures, phrases_of
from deixis.live.reader import Query, Snapshot
from deixis.live.streams import RecentStreams
from deixis.voice.detector import Utterance

NO_ANSWER: Answer = {
    **dict.fromkeys(("box", "point_mm", "score", "presence", "decision", "question")),
    **dict.fromkeys(("view", "stamp_ns", "host_ns", "size_px")),
    **dict.fromkeys(("intent", "verb", "name", "object_id", "mask", "reply_to")),
    **{key: [] for key in ("alternatives", "references", "rays", "cues")},
    "dropped": False,
}
NO_FRAME = "a camera delivered no usable frame"


class ModelInput(NamedTuple):
    """What the model is given for one reference, and what the answer says of that."""

    sight: Sight | None
    given: dict[str, Any]
    frame: Answer
    cues: Sequence[str]
    notes: Sequence[str]


class Referent(NamedTuple):
    text: str
    moment: ModelInput
    turn: Turn | None
    """None if there was no frame."""

    @property
    def decision(self) -> str | None:
        return self.turn.prediction.decision if self.turn else None

    def to_json(self) -> Answer:
        found = self.turn.prediction.to_json() if self.turn else {}
        told = {"cues": self.moment.cues, "notes": [*self.moment.notes, *found.get("notes", ())]}
        return {"text": self.text, **NO_ANSWER, **found, **self.moment.frame, **told}


@dataclass(frozen=True)
class Draft:
    span: Utterance
    transcript: Transcript
    snapshots: Sequence[Snapshot] = ()
    referents: Sequence[Referent] = ()
    is_reply: bool = False
    readings_ns: Sequence[object] = ()
    """Which readings of the model's streams it used."""


@dataclass
class Answerer:
    model: LoadedModel
    transcriber: Transcriber
    language: Language
    encoder: FrameEncoder
    gestures: Gestures
    reply_s: float
    streams: RecentStreams
    _draft: Draft | None = None
    _asked: Sequence[Referent] = ()
    """The last request, while a question about it is open."""
    _asked_until_ns: int = 0

    def draft(self, query: Query, is_wanted: Callable[[], bool] = lambda: True) -> Draft | None:
        """Works an answer out, and does again only what the rest of the pause has changed."""
        draft = self._draft
        if (draft is None or draft.span != query.span) and is_wanted():
            if query.text is None:
                (transcript,) = self.transcriber.transcribe([query.sound])
            else:
                transcript = Transcript(query.text)
            draft = self._draft = Draft(query.span, transcript)
        if draft is None or draft.span != query.span or not is_wanted():
            return None
        texts, phrases = zip(*phrases_of(query, draft.transcript, self.language), strict=True)
        snapshots = self.gestures.moments(query, phrases, draft.snapshots)
        readings_ns = [self.streams.readings_ns(each.time_ns) for each in snapshots]
        if (snapshots, readings_ns) != (draft.snapshots, draft.readings_ns):
            replied = self._replied(query, texts[0], snapshots[0]) if len(texts) == 1 else ()
            referents = replied or [
                self._referent(query, *pair) for pair in zip(texts, snapshots, strict=True)
            ]
            self._draft = Draft(
                draft.span, draft.transcript, snapshots, referents, bool(replied), readings_ns
            )
        return self._draft

    def answer(self, query: Query) -> Answer:
        """Its top level is the first reference that can't be acted on, or else the first."""
        draft, self._draft = self.draft(query), None
        assert draft is not None
        transcript, referents = draft.transcript, draft.referents
        lead = _lead(referents)
        reply_to = self._asked and draft.is_reply and _lead(self._asked).text
        if draft.is_reply or lead.decision != "absent":  # other talk leaves a question open
            self._asked = referents if lead.turn and lead.turn.is_open else ()
            self._asked_until_ns = query.end_ns + round(self.reply_s * 1e9)
        answer = lead.to_json()
        notes: list[str] = [] if transcript.text else [MissingCue.NO_WORDS]
        if transcript.doubtful:
            notes.append("the transcript is doubtful")
        return answer | {
            "text": transcript.text,
            "notes": [*notes, *answer["notes"]],
            "reply_to": reply_to or None,
            "references": [each.to_json() for each in referents] if referents[1:] else [],
        }

    def forget(self) -> None:
        """Closes any open question, and drops the draft."""
        self._draft, self._asked = None, ()

    def _referent(self, query: Query, text: str, snapshot: Snapshot) -> Referent:
        moment = self._moment(query, snapshot)
        turn = Turn.of(self.model, moment.sight, text, moment.given) if moment.sight else None
        return Referent(text, moment, turn)

    def _replied(self, query: Query, text: str, snapshot: Snapshot) -> Sequence[Referent]:
        """The last request as this utterance settles it; nothing if it is no reply."""
        if not self._asked or query.start_ns > self._asked_until_ns:
            return ()
        lead = _lead(self._asked)
        if not lead.turn or not (reply := lead.turn.read(text, self.language)):
            return ()
        moment = self._moment(query, snapshot)
        is_meant = text or {*moment.cues} - {"gaze", "head"}  # a cough and a glance are no reply
        turn = lead.turn.after(reply, moment.sight if is_meant else None, moment.given)
        # The boxes and points stay those of the request's frame, unless the model looked anew.
        settled = Referent(lead.text, moment if turn.given is moment.given else lead.moment, turn)
        return [settled if each is lead else each for each in self._asked]

    def _moment(self, query: Query, snapshot: Snapshot) -> ModelInput:
        if not (encoded := self.encoder.at(snapshot)):
            return ModelInput(None, {}, {}, [], [NO_FRAME])
        sources, shot = self.gestures.sources, encoded.snapshot
        notes = [NO_FRAME] if None in encoded.context else []
        size_px = encoded.sight.picture.width, encoded.sight.picture.height
        camera = sources.camera and sources.camera.resized(*size_px)
        cues, lacks = self.gestures.seen(query, snapshot, size_px)
        depth = shot.depth() if shot.depth else None
        if depth is None and sources.depth_camera:
            notes.append("no depth was delivered")
        streams, gaps = self.streams.at(shot.time_ns)
        given = {
            "streams": streams,
            "mask": True,
            "cues": cues,
            "context": [each for each in encoded.context if each],
            "depth": depth if camera and sources.depth_camera else None,
            "camera": camera,
            "depth_camera": sources.depth_camera,
        }
        frame = {
            "view": sources.view,
            "stamp_ns": shot.stamp_ns,
            "host_ns": shot.time_ns,
            "size_px": size_px,
        }
        names = [*(ray.source for ray in cues.rays), *["gaze"] * bool(cues.gaze_px)]
        return ModelInput(encoded.sight, given, frame, names, [*notes, *gaps, *lacks])


def _lead(referents: Sequence[Referent]) -> Referent:
    return next((each for each in referents if each.decision != "act"), referents[0])
