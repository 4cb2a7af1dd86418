"""Reads a feed whose sentences come as text, such as from a robot's own speech recogniser."""

from collections.abc import Iterator

from deixis.cues.observations import TRACKED_EVERY_NS
from deixis.live.feed import Feed, FeedItem, LiveStreams
from deixis.live.frames import STALE_NS
from deixis.live.reader import KEPT_SNAPSHOTS, FeedReader, Query, Snapshot
from deixis.voice.detector import Utterance
from deixis.voice.sound import joined

SPOKEN_S = 4
"""A sentence that comes as text is taken to have been spoken within this time before it."""
TEXT_TRACKED_EVERY_NS = 2 * TRACKED_EVERY_NS
"""While waiting for text the tracker runs all the time, and so takes fewer frames."""


class TextReader(FeedReader):
    """Keeps frames all the time, as a text comes only after its gesture.

    The text stream's `details` may give `spoken_s`, in place of `SPOKEN_S`.
    """

    def __init__(self, feed: Feed, sources: LiveStreams) -> None:
        super().__init__(feed, sources)
        self._spoken_ns = round(feed.streams[sources.text].details.get("spoken_s", SPOKEN_S) * 1e9)
        self._every_ns = max(TEXT_TRACKED_EVERY_NS, self._spoken_ns // KEPT_SNAPSHOTS)
        self._first_ns = self._previous_ns = 0
        """When the feed began, and when the previous text came."""

    def _read(self, item: FeedItem) -> Iterator[Snapshot | Query]:
        if not self._first_ns:
            self._first_ns = self._previous_ns = item.time_ns
        if item.stream == self._sources.view and item.time_ns >= self._snapshot_due_ns:
            yield from self._keep(item.time_ns)
        elif item.stream == self._sources.text:
            if not self._snapshots or self._snapshots[-1].time_ns < item.time_ns - STALE_NS:
                yield from self._keep(item.time_ns)
            yield self._query(item.data["text"], item.time_ns)

    def _keep(self, now_ns: int) -> Iterator[Snapshot]:
        self._snapshot_due_ns = now_ns + self._every_ns
        self._snapshots.append(self._snapshot(now_ns, self._previous_ns - self._first_ns))
        while self._snapshots[0].time_ns < self._snapshots[-1].time_ns - self._spoken_ns:
            self._snapshots.popleft()
        yield self._snapshots[-1]

    def _query(self, text: str, end_ns: int) -> Query:
        """The gesture that went with the previous text doesn't count again."""
        start_ns = max(end_ns - self._spoken_ns, self._previous_ns)
        snapshots, self._previous_ns = [*self._snapshots], end_ns
        self._snapshots.clear()
        span = Utterance(start_ns - self._first_ns, end_ns - self._first_ns)
        bodies, gazes = self._bodies(start_ns), self._since(self._sources.gaze, start_ns)
        return Query(
            snapshots, joined([]), start_ns, span, start_ns, end_ns, bodies, gazes, "finished", text
        )
