"""Keeps listening while an answer is worked out, and never lets work pile up."""

from collections.abc import Callable, Collection, Sequence
from contextlib import closing

import numpy as np

from deixis.contracts.language import Language
from deixis.contracts.sink import Answer
from deixis.contracts.tracker import Person, Tracker
from deixis.contracts.transcriber import Transcriber
from deixis.cues.seen import CUES
from deixis.inference.model import LoadedModel
from deixis.inference.sentences import default_language
from deixis.kit.errors import InputError
from deixis.kit.progress import say, warn
from deixis.live.answerer import NO_ANSWER, Answerer
from deixis.live.backlog import Backlog
from deixis.live.encoding import FrameEncoder
from deixis.live.feed import Feed, LiveStreams
from deixis.live.foresight import Foresight
from deixis.live.gestures import Gestures
from deixis.live.reader import Query, Snapshot, SpeechReader
from deixis.live.streams import RecentStreams
from deixis.live.texts import TextReader
from deixis.live.tracking import LiveTracker
from deixis.sessions.items import host_ns
from deixis.spec.live import REPLY_S

__all__ = ["answer_live"]

DROPPED = "answers fell behind, so this utterance was dropped unheard"


def answer_live(
    feed: Feed,
    predictor: LoadedModel,
    transcriber: Transcriber | None,
    tell: Callable[[Answer], object],
    *,
    views: Sequence[str] = (),
    audio: str | None = None,
    cues: Collection[str] = CUES,
    pause_s: float = 0.4,
    tracker: Tracker | None = None,
    on_people: Callable[[Sequence[Person]], object] | None = None,
    language: Language | None = None,
    reply_s: float = REPLY_S,
    works_ahead: bool = True,
) -> None:
    """Calls `tell`, from another thread, with the answer to each utterance until the feed ends.

    `views` are the view and its context views, and `audio` a stream; by default, the first ones.
    `tracker` looks for pointing if the view has no skeleton, and `on_people` gets whom it finds.
    A stream of text takes the place of sound, and then no `transcriber` is needed.
    A question stays open for `reply_s`. The `language` is English by default.
    `works_ahead` spends time during an utterance, some of it in vain, to answer sooner after it.
    """
    if isinstance(predictor, LoadedModel) and predictor.predictor.is_remote:
        raise InputError(
            "`live` sends whatever the camera sees, so it uses only a model on this computer."
        )
    sources = LiveStreams(feed, views, audio)
    if transcriber is None and not sources.text:
        raise InputError("prepare.transcriber is null, and an answer to speech needs one.")
    streams = RecentStreams(feed, getattr(predictor, "streams", {}))
    reader = (
        TextReader(streams.feed, sources)
        if sources.text
        else SpeechReader(streams.feed, sources, pause_s)
    )
    encoder = FrameEncoder(predictor)
    is_needed = not sources.skeleton and {"pointing", "head"} & {*cues}
    tracking = LiveTracker(tracker if is_needed else None, on_people)
    language, gestures = language or default_language(), Gestures(sources, tracking, cues)
    answerer = Answerer(predictor, transcriber, language, encoder, gestures, reply_s, streams)

    def tell_of(query: Query, answer: Answer) -> None:
        delay_ms = round((host_ns() - query.end_ns) / 1e6) if feed.realtime else None
        start_s, end_s = (round(time_ns / 1e9, 2) for time_ns in query.span)
        tell(answer | {"start_s": start_s, "end_s": end_s, "delay_ms": delay_ms})

    def drop(query: Query, cause: str = DROPPED) -> None:
        """It may have been "never mind", so no later reply settles an earlier question."""
        warn(cause)
        answerer.forget()
        tell_of(query, NO_ANSWER | {"text": "", "dropped": True, "notes": [cause]})

    def prepare_for(query: Query) -> None:
        encoded = encoder.at(query.snapshots[-1], ahead=True)
        if reader.is_speaking:
            gestures.patches(query.snapshots[-1])
        if reader.is_speaking and encoded and foresight:
            foresight.prepare(query, encoded)

    def work(query: Query) -> None:
        if query.stage == "speaking":
            prepare_for(query)
        elif query.stage == "pausing":
            answerer.draft(query, lambda: reader.utterance in (query.span, None))
        else:
            try:
                answer = answerer.answer(query)
            except InputError as error:
                if query.text is None:
                    raise
                drop(query, str(error))  # one bad text must not stop the robot
            else:
                tell_of(query, answer)

    # With the weights loaded, the first answer is as quick as the rest.
    if transcriber and not sources.text:
        transcriber.warm_up()
    tracking.warm_up()
    image = np.zeros((64, 64, 3), np.uint8)
    predictor.predict(image, "a cup", pointing=False, streams=streams.blanks())
    foresight = None
    if isinstance(predictor, LoadedModel) and predictor.shapes.warm_up() and not predictor.streams:
        foresight = Foresight(predictor, gestures)
    if feed.realtime:
        say("Listening. Ctrl+C stops.")
    with closing(tracking), closing(Backlog(work, drop)) as backlog:
        for event in reader:
            if isinstance(event, Snapshot):
                tracking.submit(event, wait=not feed.realtime)
                continue
            if works_ahead or event.stage == "finished":
                backlog.add(event)
            if not feed.realtime:
                backlog.wait()
        backlog.wait()
