"""Does the slow part of a live answer: transcribing, predicting, and taking replies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from deixis.contracts.language import Language
from deixis.contracts.sink import Answer
from deixis.contracts.transcriber import Transcriber, Transcript
from deixis.cues.seen import MissingCue
from deixis.inference.conversation import Conversation, Exchange
from deixis.inference.model import LoadedModel
from deixis.inference.referents import Moment
from deixis.live.encoding import FrameEncoder
from deixis.live.gestures import Gestures, phrases_of
from deixis.live.reader import Query, Snapshot
from deixis.live.streams import RecentStreams
from deixis.predictions import Prediction
from deixis.voice.detector import Utterance

NO_ANSWER: Answer = {
    **dict.fromkeys(("box", "point_mm", "score", "presence", "decision", "question")),
    **dict.fromkeys(("view", "stamp_ns", "host_ns", "size_px")),
    **dict.fromkeys(("intent", "verb", "name", "object_id", "mask", "reply_to")),
    **{key: [] for key in ("alternatives", "references", "rays", "cues")},
    "dropped": False,
}
NO_FRAME = "a camera delivered no usable frame"


@dataclass(frozen=True, eq=False)
class ModelInput(Moment):
    """What the model is given for one reference, and what the answer says of that."""

    frame: Answer = field(default_factory=dict)
    cue_names: Sequence[str] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Draft:
    span: Utterance
    transcript: Transcript
    snapshots: Sequence[Snapshot] = ()
    exchange: Exchange | None = None
    readings_ns: Sequence[object] = ()
    """Which readings of the model's streams it used."""


@dataclass
class Answerer:
    model: LoadedModel
    transcriber: Transcriber | None
    """None where every query has its text."""
    language: Language
    encoder: FrameEncoder
    gestures: Gestures
    reply_s: float
    streams: RecentStreams
    _draft: Draft | None = None

    def __post_init__(self) -> None:
        self._conversation = Conversation(self.model, reply_s=self.reply_s, language=self.language)

    def draft(self, query: Query, is_wanted: Callable[[], bool] = lambda: True) -> Draft | None:
        """Works an answer out, and does again only what the rest of the pause has changed."""
        draft = self._draft
        if (draft is None or draft.span != query.span) and is_wanted():
            if query.text is None:
                assert self.transcriber is not None
                (transcript,) = self.transcriber.transcribe([query.sound])
            else:
                transcript = Transcript(query.text)
            draft = self._draft = Draft(query.span, transcript)
        if draft is None or draft.span != query.span or not is_wanted():
            return None
        phrases = phrases_of(query, draft.transcript, self.language)
        snapshots = self.gestures.moments(query, phrases, draft.snapshots)
        readings_ns = [self.streams.readings_ns(each.time_ns) for each in snapshots]
        if (snapshots, readings_ns) != (draft.snapshots, draft.readings_ns):
            moments = [self._moment(query, each) for each in snapshots]
            text = draft.transcript.text
            exchange = self._conversation.consider(text, moments, query.start_ns / 1e9)
            self._draft = Draft(draft.span, draft.transcript, snapshots, exchange, readings_ns)
        return self._draft

    def answer(self, query: Query) -> Answer:
        """Its top level is the first reference that can't be acted on, or else the first."""
        draft, self._draft = self.draft(query), None
        assert draft is not None
        assert draft.exchange is not None
        transcript, exchange = draft.transcript, draft.exchange
        prediction = self._conversation.accept(exchange, query.end_ns / 1e9)
        answer = _to_json(replace(prediction, references=()), exchange.lead.moment)
        notes: list[str] = [] if transcript.text else [MissingCue.NO_WORDS]
        if transcript.doubtful:
            notes.append("the transcript is doubtful")
        return answer | {
            "text": transcript.text,
            "notes": list(dict.fromkeys([*notes, *answer["notes"]])),
            "reply_to": exchange.reply_to,
            "references": list(map(_to_json, prediction.references, exchange.moments)),
        }

    def forget(self) -> None:
        """Closes any open question, and drops the draft."""
        self._draft = None
        self._conversation.forget()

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


def _to_json(prediction: Prediction, moment: Moment) -> Answer:
    assert isinstance(moment, ModelInput)
    told = {"cues": moment.cue_names, "notes": [*moment.notes, *prediction.notes]}
    return {**NO_ANSWER, **prediction.to_json(), **moment.frame, **told}
