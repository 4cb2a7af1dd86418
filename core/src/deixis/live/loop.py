"""Keeps listening while an answer is worked out, and never lets work pile up."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from deixis.contracts.sink import Answer
from deixis.contracts.tracker import Person, Tracker
from deixis.contracts.transcriber import Transcriber
from deixis.cues.seen import CUES
from deixis.kit.progress import say, warn
from deixis.live.answerer import Answerer
from deixis.live.feed import Feed
from deixis.live.listener import Listener, Query, Snapshot, ToTrack
from deixis.live.tracking import LiveTracker
from deixis.sessions.items import host_ns

if TYPE_CHECKING:
    from deixis.inference.model import LoadedModel


def answer_live(
    feed: Feed,
    predictor: "LoadedModel",
    transcriber: Transcriber,
    tell: Callable[[Answer], object],
    *,
    views: Sequence[str] = (),
    audio: str | None = None,
    cues: Collection[str] = CUES,
    pause_s: float = 0.4,
    tracker: Tracker | None = None,
    on_people: Callable[[Sequence[Person]], object] | None = None,
) -> None:
    """Calls `tell`, from another thread, with the answer to each utterance until the feed ends.

    `views` are the view and its context views, and `audio` a stream; by default, the first ones.
    `tracker` looks for pointing if the view has no skeleton, and `on_people` gets whom it finds.
    Besides the job under way, only the newest snapshot and the newest query wait.
    """
    listener = Listener(feed, views, audio, pause_s)
    is_needed = not listener.skeleton and {"pointing", "head"} & {*cues}
    tracking = LiveTracker(tracker if is_needed else None, on_people)
    answerer = Answerer(predictor, transcriber, tracking, cues, listener)

    def respond(query: Query) -> None:
        answer = answerer.answer(query)
        delay_ms = round((host_ns() - query.end_ns) / 1e6) if feed.realtime else None
        start_s, end_s = (round(time_ns / 1e9, 2) for time_ns in query.span)
        tell(answer | {"start_s": start_s, "end_s": end_s, "delay_ms": delay_ms})

    answerer.warm_up()
    say("Listening. Ctrl+C stops.")
    jobs: dict[Future[None], Snapshot | Query] = {}
    worker = ThreadPoolExecutor(1)
    try:
        for event in listener:
            if isinstance(event, ToTrack):
                tracking.submit(event.snapshot, wait=not feed.realtime)
                continue
            for job, earlier in list(jobs.items()):
                overtaken = isinstance(earlier, Snapshot) or isinstance(event, Query)
                if job.done():
                    del jobs[job]
                    job.result()
                elif overtaken and job.cancel():
                    del jobs[job]
                    if isinstance(earlier, Query):
                        warn("answers are falling behind, so an older utterance was dropped.")
            if isinstance(event, Snapshot):
                job = worker.submit(answerer.see, event)
            else:
                job = worker.submit(respond, event)
            jobs[job] = event
            if not feed.realtime:
                job.result()
        for job in jobs:
            job.result()
    finally:
        worker.shutdown(cancel_futures=True)
        tracking.close()
