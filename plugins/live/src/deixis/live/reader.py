"""Reads a feed, keeps frames while someone speaks, and notices pauses. It does nothing slow."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from deixis.cues.observations import TRACKED_EVERY_NS
from deixis.cues.speaker import PRESENCE_NS, speaker_track
from deixis.live.feed import Feed, FeedItem, LiveStreams
from deixis.live.frames import Frame, NewestFrame
from deixis.sessions.items import Body, Gaze
from deixis.voice.detector import Detector, Utterance
from deixis.voice.sound import SAMPLE_NS, Converter, Sound, joined

DRAFT_AFTER_NS = 90_000_000
"""The silence from which an answer is worked out. The gaps within words are shorter."""
SOUND_MARGIN_NS, GESTURE_MARGIN_NS = 250_000_000, 500_000_000
MEMORY_NS, KEPT_SNAPSHOTS = PRESENCE_NS, 50
"""Of a longer utterance, only the end is used."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The frames of one moment of an utterance."""

    time_ns: int
    stamp_ns: int | None
    """The view's frame by its device's own clock."""
    views: Sequence[Frame | None]
    """The view, then the context views."""
    depth: Frame | None
    glasses: Frame | None
    utterance_ns: int
    """When its utterance began, counted from the first sound of the feed."""


@dataclass(frozen=True)
class Query:
    snapshots: Sequence[Snapshot]
    sound: Sound
    sound_ns: int
    """When the sound starts."""
    span: Utterance
    """Counted from the first sound of the feed. All other times are on the host's clock."""
    start_ns: int
    end_ns: int
    bodies: Sequence[tuple[int, Body]] | None
    """The speaker's, around the utterance; None if the view's device tracks no bodies."""
    gazes: Sequence[tuple[int, Gaze]] | None
    """Of any glasses."""
    is_draft: bool
    """Whether the pause has only begun, so that the speaker may yet go on."""


class FeedReader:
    def __init__(self, feed: Feed, sources: LiveStreams, pause_s: float) -> None:
        self._feed, self._sources = feed, sources
        self._frame_streams = *sources.views, sources.depth, sources.glasses
        self._frames = {name: NewestFrame() for name in self._frame_streams}
        self._detector = Detector(pause_s=pause_s)
        self._converter = Converter(feed.streams[sources.audio].rate_hz or 0)
        self._past: dict[str, deque[tuple[int, Any]]] = {
            name: deque() for name in (sources.audio, sources.skeleton, sources.gaze)
        }
        self._snapshots: deque[Snapshot] = deque(maxlen=KEPT_SNAPSHOTS)
        self._stamp_ns: int | None = None
        self._drafted: Utterance | None = None
        self._snapshot_due_ns = 0
        self._now_ns = self._heard_ns = 0
        """Where the sound ends: on the host's clock, and counted from its first sample."""
        self.utterance: Utterance | None = None
        """What has been said so far of the utterance under way."""

    @property
    def is_pausing(self) -> bool:
        return self.utterance == self._drafted

    def __iter__(self) -> Iterator[Snapshot | Query]:
        sources = self._sources
        for item in self._feed.items:
            if item.stream in self._frames:
                self._frames[item.stream].put(item.time_ns, item.data)
                self._stamp_ns = item.stamp_ns if item.stream == sources.view else self._stamp_ns
            elif item.stream == sources.audio:
                yield from self._hear(item)
            elif item.stream in (sources.skeleton, sources.gaze):
                self._remember(item.stream, item.time_ns, item.data)
        yield from map(self._query, self._detector.finish())

    def _hear(self, block: FeedItem) -> Iterator[Snapshot | Query]:
        sound = self._converter.convert(block.data)
        self._remember(block.stream, block.time_ns, sound)
        self._heard_ns += len(sound) * SAMPLE_NS
        self._now_ns = block.time_ns + len(sound) * SAMPLE_NS
        yield from map(self._query, self._detector.hear(sound))
        self.utterance = utterance = self._detector.under_way
        if utterance is None:
            return
        if self._heard_ns >= self._snapshot_due_ns:
            snapshot = self._snapshot(utterance)
            if not self._snapshots or snapshot.time_ns != self._snapshots[-1].time_ns:
                self._snapshot_due_ns = self._heard_ns + TRACKED_EVERY_NS
                self._snapshots.append(snapshot)
                yield snapshot
        if self._detector.silence_ns >= DRAFT_AFTER_NS and not self.is_pausing:
            self._drafted = utterance
            yield self._query(utterance, is_draft=True)

    def _snapshot(self, utterance: Utterance) -> Snapshot:
        *views, depth, glasses = (self._frames[n].take(self._now_ns) for n in self._frame_streams)
        time_ns = self._frames[self._sources.view].time_ns if views[0] else self._now_ns
        return Snapshot(time_ns, self._stamp_ns, views, depth, glasses, utterance.start_ns)

    def _query(self, utterance: Utterance, is_draft: bool = False) -> Query:
        sources, snapshots = self._sources, [*self._snapshots] or [self._snapshot(utterance)]
        if not is_draft:
            self._snapshots.clear()
        start_ns, end_ns = (self._now_ns - self._heard_ns + heard_ns for heard_ns in utterance)
        sound = joined([sound for _, sound in self._past[sources.audio]])
        spoken = sound[-((self._now_ns - start_ns + SOUND_MARGIN_NS) // SAMPLE_NS) :]
        bodies, gazes = (
            [timed for timed in self._past[name] if timed[0] >= start_ns - GESTURE_MARGIN_NS]
            if name
            else None
            for name in (sources.skeleton, sources.gaze)
        )
        if bodies:
            around = (seen for _, seen in self._past[sources.skeleton])
            bodies = speaker_track(bodies, around, sources.layout)
        sound_ns = self._now_ns - len(spoken) * SAMPLE_NS
        return Query(
            snapshots, spoken, sound_ns, utterance, start_ns, end_ns, bodies, gazes, is_draft
        )

    def _remember(self, stream: str, time_ns: int, data: Any) -> None:
        past = self._past[stream]
        past.append((time_ns, data))
        while past[0][0] < time_ns - MEMORY_NS:
            past.popleft()
