"""Reads a feed, and gives each utterance with the frames around it. It does nothing slow."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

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

Stage = Literal["speaking", "pausing", "finished"]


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
    """The same for all snapshots of one utterance, and for no others."""


@dataclass(frozen=True)
class Query:
    snapshots: Sequence[Snapshot]
    sound: Sound
    sound_ns: int
    """When the sound starts."""
    span: Utterance
    """Counted from the feed's first sound or frame. All other times are on the host's clock."""
    start_ns: int
    end_ns: int
    bodies: Sequence[tuple[int, Body]] | None
    """The speaker's, around the utterance; None if the view's device tracks no bodies."""
    gazes: Sequence[tuple[int, Gaze]] | None
    """Of any glasses."""
    stage: Stage
    """In a pause that has only begun, the speaker may yet go on."""
    text: str | None = None
    """The words, if they came as text. There is no sound then."""


class FeedReader(ABC):
    """Keeps the newest frames and the recent past. A subclass finds the utterances."""

    utterance: Utterance | None = None
    """What has been said so far of the utterance under way."""

    def __init__(self, feed: Feed, sources: LiveStreams) -> None:
        self._feed, self._sources = feed, sources
        self._frame_streams = *sources.views, sources.depth, sources.glasses
        self._frames = {name: NewestFrame() for name in self._frame_streams}
        self._past: dict[str, deque[tuple[int, Any]]] = {
            name: deque() for name in (sources.audio, sources.skeleton, sources.gaze)
        }
        self._snapshots: deque[Snapshot] = deque(maxlen=KEPT_SNAPSHOTS)
        self._stamp_ns: int | None = None
        self._snapshot_due_ns = 0

    @property
    def is_speaking(self) -> bool:
        """Whether an answer will soon be needed, and there is still time to prepare for it."""
        return False

    def __iter__(self) -> Iterator[Snapshot | Query]:
        sources = self._sources
        for item in self._feed.items:
            if item.stream in self._frames:
                self._frames[item.stream].put(item.time_ns, item.data)
                self._stamp_ns = item.stamp_ns if item.stream == sources.view else self._stamp_ns
            elif item.stream in (sources.skeleton, sources.gaze):
                self._remember(item.stream, item.time_ns, item.data)
            yield from self._read(item)
        yield from self._finish()

    @abstractmethod
    def _read(self, item: FeedItem) -> Iterator[Snapshot | Query]: ...

    def _finish(self) -> Iterator[Query]:
        yield from ()

    def _snapshot(self, now_ns: int, utterance_ns: int) -> Snapshot:
        *views, depth, glasses = (self._frames[n].take(now_ns) for n in self._frame_streams)
        time_ns = self._frames[self._sources.view].time_ns if views[0] else now_ns
        return Snapshot(time_ns, self._stamp_ns, views, depth, glasses, utterance_ns)

    def _bodies(self, start_ns: int) -> Sequence[tuple[int, Body]] | None:
        bodies = self._since(self._sources.skeleton, start_ns)
        if not bodies:
            return bodies
        around = (seen for _, seen in self._past[self._sources.skeleton])
        return speaker_track(bodies, around, self._sources.layout)

    def _since(self, stream: str, start_ns: int) -> list[tuple[int, Any]] | None:
        if not stream:
            return None
        return [timed for timed in self._past[stream] if timed[0] >= start_ns - GESTURE_MARGIN_NS]

    def _remember(self, stream: str, time_ns: int, data: Any) -> None:
        past = self._past[stream]
        past.append((time_ns, data))
        while past[0][0] < time_ns - MEMORY_NS:
            past.popleft()


class SpeechReader(FeedReader):
    """Keeps frames while someone speaks, and notices pauses."""

    def __init__(self, feed: Feed, sources: LiveStreams, pause_s: float) -> None:
        super().__init__(feed, sources)
        self._detector = Detector(pause_s=pause_s)
        self._converter = Converter(feed.streams[sources.audio].rate_hz or 0)
        self._drafted: Utterance | None = None
        self._now_ns = self._heard_ns = 0
        """Where the sound ends: on the host's clock, and counted from its first sample."""

    @property
    def is_speaking(self) -> bool:
        return self.utterance not in (None, self._drafted)

    def _read(self, item: FeedItem) -> Iterator[Snapshot | Query]:
        if item.stream != self._sources.audio:
            return
        sound = self._converter.convert(item.data)
        self._remember(item.stream, item.time_ns, sound)
        self._heard_ns += len(sound) * SAMPLE_NS
        self._now_ns = item.time_ns + len(sound) * SAMPLE_NS
        yield from map(self._query, self._detector.hear(sound))
        self.utterance = utterance = self._detector.under_way
        if utterance is None:
            return
        if self._heard_ns >= self._snapshot_due_ns:
            snapshot = self._snapshot(self._now_ns, utterance.start_ns)
            if not self._snapshots or snapshot.time_ns != self._snapshots[-1].time_ns:
                self._snapshot_due_ns = self._heard_ns + TRACKED_EVERY_NS
                self._snapshots.append(snapshot)
                yield snapshot
                if self.is_speaking:
                    yield self._query(utterance, "speaking")
        if self._detector.silence_ns >= DRAFT_AFTER_NS and self.is_speaking:
            self._drafted = utterance
            yield self._query(utterance, "pausing")

    def _finish(self) -> Iterator[Query]:
        yield from map(self._query, self._detector.finish())

    def _query(self, utterance: Utterance, stage: Stage = "finished") -> Query:
        snapshots = [*self._snapshots] or [self._snapshot(self._now_ns, utterance.start_ns)]
        if stage == "finished":
            self._snapshots.clear()
        start_ns, end_ns = (self._now_ns - self._heard_ns + heard_ns for heard_ns in utterance)
        sound = joined([sound for _, sound in self._past[self._sources.audio]])
        spoken = sound[-((self._now_ns - start_ns + SOUND_MARGIN_NS) // SAMPLE_NS) :]
        sound_ns = self._now_ns - len(spoken) * SAMPLE_NS
        bodies, gazes = self._bodies(start_ns), self._since(self._sources.gaze, start_ns)
        return Query(snapshots, spoken, sound_ns, utterance, start_ns, end_ns, bodies, gazes, stage)
