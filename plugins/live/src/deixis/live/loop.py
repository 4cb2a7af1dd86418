"""Keeps listening while an answer is worked out, and never lets work pile up."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from deixis.contracts.language import Language
from deixis.contracts.sink import Answer
from deixis.contracts.tracker import Person, Tracker
from deixis.contracts.transcriber import Transcriber
from deixis.cues.seen import CUES
from deixis.inference.conversation import default_language
from deixis.inference.model import LoadedModel
from deixis.kit.progress import say, warn
from deixis.live.answerer import Answerer
from deixis.live.encoding import FrameEncoder
from deixis.live.feed import Feed, LiveStreams
from deixis.live.gestures import Gestures
from deixis.live.reader import FeedReader, Query, Snapshot
from deixis.live.streams import RecentStreams
from deixis.live.tracking import LiveTracker
from deixis.sessions.items import host_ns
from deixis.spec.live import REPLY_S


def answer_live(
    feed: Feed,
    predictor: LoadedModel,
    transcriber: Transcriber,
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
) -> None:
    """Calls `tell`, from another thread, with the answer to each utterance until the feed ends.

    `views` are the view and its context views, and `audio` a stream; by default, the first ones.
    `tracker` looks for pointing if the view has no skeleton, and `on_people` gets whom it finds.
    A question stays open for `reply_s`. The `language` is English by default.
    """
    sources = LiveStreams(feed, views, audio)
    streams = RecentStreams(feed, getattr(predictor, "streams", {}))
    reader, encoder = FeedReader(streams.feed, sources, pause_s), FrameEncoder(predictor)
    is_needed = not sources.skeleton and {"pointing", "head"} & {*cues}
    tracking = LiveTracker(tracker if is_needed else None, on_people)
    language, gestures = language or default_language(), Gestures(sources, tracking, cues)
    answerer = Answerer(predictor, transcriber, language, encoder, gestures, reply_s, streams)

    def work(event: Snapshot | Query) -> None:
        if isinstance(event, Snapshot):
            encoder.at(event, ahead=True)
            if not reader.is_pausing:
                gestures.patches(event)
        elif event.is_draft:
            answerer.draft(event, lambda: reader.utterance in (event.span, None))
        else:
            answer = answerer.answer(event)
            delay_ms = round((host_ns() - event.end_ns) / 1e6) if feed.realtime else None
            start_s, end_s = (round(time_ns / 1e9, 2) for time_ns in event.span)
            tell(answer | {"start_s": start_s, "end_s": end_s, "delay_ms": delay_ms})

    # With the weights loaded, the first answer is as quick as the rest.
    transcriber.warm_up()
    tracking.warm_up()
    image = np.zeros((64, 64, 3), np.uint8)
    predictor.predict(image, "a cup", pointing=False, streams=streams.blanks())
    say("Listening. Ctrl+C stops.")
    jobs: dict[Future[None], Snapshot | Query] = {}
    worker = ThreadPoolExecutor(1)
    try:
        for event in reader:
            if isinstance(event, Snapshot):
                tracking.submit(event, wait=not feed.realtime)
                if reader.is_pausing:
                    continue
            _drop_overtaken(jobs, event)
            jobs[job := worker.submit(work, event)] = event
            if not feed.realtime:
                job.result()
        for job in jobs:
            job.result()
    finally:
        worker.shutdown(cancel_futures=True)
        tracking.close()


def _drop_overtaken(jobs: dict[Future[None], Snapshot | Query], newest: Snapshot | Query) -> None:
    """Besides the job under way, one finished utterance and the newest other job may wait."""
    for job, earlier in list(jobs.items()):
        if job.done():
            del jobs[job]
            job.result()
        elif (_is_final(newest) or not _is_final(earlier)) and job.cancel():
            del jobs[job]
            if _is_final(earlier):
                warn("answers are falling behind, so an older utterance was dropped.")


def _is_final(event: Snapshot | Query) -> bool:
    return isinstance(event, Query) and not event.is_draft
