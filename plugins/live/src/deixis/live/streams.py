"""Remembers the streams that a model was trained with, and cuts their windows as a run does."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from deixis.cues.windows import StreamWindow, stretched
from deixis.inference.streams import Needed
from deixis.kit.errors import InputError, suggest
from deixis.live.feed import Feed, FeedItem
from deixis.live.frames import NewestFrame
from deixis.samples.streams import Array, blank
from deixis.sessions.storage import FRAME_KINDS
from deixis.spec.streams import Window

MEMORY_NS = 20_000_000_000
"""Besides a window's own span: an utterance's first frame may be this old when it is answered."""


def stream_of(name: str, needed: Needed) -> str:
    """The stream behind an array. A table's column stands for it as `<device>.<name>.<field>`."""
    window = needed[name]["window"]
    return str(window["stream"]) if window else ".".join(name.split(".")[:2])


class RecentStreams:
    """Read the items from its `feed`. Other threads may meanwhile ask for windows."""

    def __init__(self, feed: Feed, needed: Needed) -> None:
        self._needed, self._windows = needed, dict[str, StreamWindow]()
        for name, facts in needed.items():
            if (info := feed.streams.get(stream := stream_of(name, needed))) is None:
                raise InputError(
                    f'The model needs the stream "{stream}", which no sensor gives. '
                    f"{suggest(stream, feed.streams)}"
                )
            options = {k: v for k, v in (facts["window"] or {}).items() if k in Window.model_fields}
            self._windows[stream] = StreamWindow(stream, info.kind, info.rate_hz, Window(**options))
        self._past: dict[str, deque[tuple[int, Any]]] = {name: deque() for name in self._windows}
        self.feed = replace(feed, items=self._remembering(feed)) if needed else feed

    def blanks(self) -> dict[str, Array]:
        return {name: blank(facts["shape"]) for name, facts in self._needed.items()}

    def readings_ns(self, moment_ns: int) -> list[int | None]:
        """When the readings of this moment's windows were taken. It changes as later ones come."""
        return [
            None if at is None else int(times_ns[at])
            for window, times_ns, _ in self._histories()
            for at in window.choose(times_ns, moment_ns)
        ]

    def at(self, moment_ns: int) -> tuple[dict[str, Array], list[str]]:
        """Every array that the model needs, and a note for each stream that has gaps."""
        arrays, notes = self.blanks(), []
        for window, times_ns, data in self._histories():

            def read(places: list[int], data: list[Any] = data) -> Iterator[Any]:
                return (data[at]() if callable(data[at]) else data[at] for at in places)

            found = window.arrays(times_ns, moment_ns, read)
            arrays |= {name: array for name, array in found.items() if name in arrays}
            if None in (window.choose(times_ns, moment_ns) or [None]):
                notes.append(f"readings of {window.stream} are missing")
        return arrays, notes

    def _histories(self) -> Iterator[tuple[StreamWindow, Any, list[Any]]]:
        for name, window in self._windows.items():
            past = sorted(self._past[name].copy(), key=lambda timed: timed[0])
            yield window, np.array([at for at, _ in past], np.int64), [data for _, data in past]

    def _remembering(self, feed: Feed) -> Iterator[FeedItem]:
        frames = {name: NewestFrame() for name in self._windows}
        for item in feed.items:
            if window := self._windows.get(item.stream):
                data, options, past = item.data, window.options, self._past[item.stream]
                if window.kind in FRAME_KINDS and isinstance(data, np.ndarray):
                    data = stretched(data, options.size_px)
                elif window.kind in FRAME_KINDS:  # decoded only if it is chosen
                    frames[item.stream].put(item.time_ns, data)
                    data = frames[item.stream].take(item.time_ns)
                past.append((item.time_ns, data))
                kept_ns = MEMORY_NS + (options.before_s + (options.within_s or 0)) * 1e9
                while item.time_ns - past[0][0] > kept_ns:
                    past.popleft()
            yield item
