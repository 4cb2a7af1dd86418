"""Hands answers to the spec's sinks, each on a thread of its own, so that none holds another up.

with Sinks(spec.sections.live, feed) as sinks:
    answer_live(sinks.feed, model, transcriber, sinks.send)
"""

import json
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import replace
from functools import partial
from threading import Condition, Thread
from typing import Self

from deixis.contracts.sink import Answer, Preview, Sink, without
from deixis.cues.views import video_of
from deixis.kit.errors import InputError
from deixis.kit.progress import warn
from deixis.live.coordinates import Coordinates
from deixis.live.feed import Feed, FeedItem
from deixis.live.previews import Previews
from deixis.plugins.options import Options
from deixis.spec.live import LiveSection

MAX_WAITING = 100
"""Answers, for one sink. Past that, the oldest are dropped."""
PATIENCE_S = 3
"""At the end, a sink is given up when it has taken nothing for this long."""


class Stdout(Sink):
    def __init__(self, options: Options) -> None:
        pass

    def send(self, answer: Answer) -> None:
        if sys.stdout.isatty():  # thousands of numbers would hide the rest from a person
            answer = without(answer, "mask", "points_mm")
        rounded = json.loads(json.dumps(answer), parse_float=lambda text: round(float(text), 3))
        print(json.dumps(rounded), flush=True)


class SinkThread(Thread):
    def __init__(self, name: str, sink: Sink, lossless: bool) -> None:
        super().__init__(name=name, daemon=True)
        self.sink = sink
        self.is_gone = False
        """Whether what read its output has ended."""
        self._answers: deque[Answer] = deque(maxlen=None if lossless else MAX_WAITING)
        self._preview: Callable[[], Preview | None] | None = None
        self._changed = Condition()
        self._is_ending = self._is_failing = self._is_behind = False
        self._active_s = 0.0

    def send(self, answer: Answer) -> None:
        with self._changed:
            was_behind, self._is_behind = (
                self._is_behind,
                len(self._answers) == self._answers.maxlen,
            )
            self._answers.append(deepcopy(answer))
            self._changed.notify()
        if self._is_behind and not was_behind:
            warn(f"the sink {self.name} is {MAX_WAITING} answers behind, and loses the oldest.")

    def show(self, preview: Callable[[], Preview | None]) -> None:
        with self._changed:
            self._preview = preview
            self._changed.notify()

    def finish(self) -> None:
        with self._changed:
            self._is_ending, self._active_s = True, time.monotonic()
            self._changed.notify()
        while self.is_alive() and time.monotonic() - self._active_s < PATIENCE_S:
            self.join(0.05)
        if self.is_alive():
            warn(f"the sink {self.name} hangs, with {len(self._answers)} more answers waiting.")

    def run(self) -> None:
        while (call := self._next_call()) is not None:
            self._attempt(call)
        self._attempt(self.sink.close)

    def _next_call(self) -> Callable[[], None] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._answers or self._preview or self._is_ending)
            self._active_s = time.monotonic()
            if self._answers:
                return partial(self.sink.send, self._answers.popleft())
            preview, self._preview = self._preview, None
            return None if self._is_ending or preview is None else partial(self._show, preview)

    def _show(self, preview: Callable[[], Preview | None]) -> None:
        if made := preview():
            self.sink.show(made)

    def _attempt(self, call: Callable[[], None]) -> None:
        try:
            call()
        except Exception as error:
            self.is_gone = isinstance(error, BrokenPipeError)
            if not self._is_failing:
                cause = "has no reader any more." if self.is_gone else f"failed: {error!r}"
                warn(f"the sink {self.name} {cause}")
            self._is_failing = True
        else:
            self._is_failing = self.is_gone = False


class Sinks:
    """`feed` is the given feed, watched for tf and previews. It ends when every sink is gone."""

    def __init__(self, section: LiveSection, feed: Feed, views: Sequence[str] = ()) -> None:
        if not (videos := feed.of_kind("video")):
            raise InputError("A live answer needs a source of video, such as a `camera`.")
        self._view = video_of(views[0], videos) if views else videos[0]
        self._section, self._source = section, feed
        self._coordinates = Coordinates(section, feed, self._view)
        self.previews = Previews(feed, self._view)
        self._threads: list[SinkThread] = []
        self.feed = replace(feed, items=self._items())

    def __enter__(self) -> Self:
        view = replace(self._source.streams[self._view], name=self._view)
        with ExitStack() as on_failure:
            for part in self._section.sinks:
                sink = part.build()
                on_failure.callback(sink.close)
                sink.open(view)
                self._threads.append(SinkThread(part.name, sink, not self._source.realtime))
            on_failure.pop_all()
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        for thread in self._threads:
            thread.finish()

    def send(self, answer: Answer) -> None:
        """Never waits for a sink."""
        placed = self._coordinates.placed(json.loads(json.dumps(answer)))
        for thread in self._threads:
            thread.send(placed)

    def _items(self) -> Iterator[FeedItem]:
        watching = [thread for thread in self._threads if thread.sink.previews]
        for item in self._source.items:
            if all(thread.is_gone for thread in self._threads):
                return
            self._coordinates.follow(item)
            if watching and (preview := self.previews.after(item)):
                for thread in watching:
                    thread.show(preview)
            yield item
