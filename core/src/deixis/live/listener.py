"""Follows a feed, and says when to take a frame and when a sentence ends. It does nothing slow."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from deixis.cues.speaker import PRESENCE_NS, speaker_track
from deixis.cues.views import video_of
from deixis.geometry import Camera, Layout
from deixis.kit.errors import InputError, suggest
from deixis.live.feed import Feed, FeedItem
from deixis.live.frames import Frame, NewestFrame
from deixis.sessions.items import Body, Gaze
from deixis.voice.detector import Detector, Utterance
from deixis.voice.sound import SAMPLE_NS, Converter, Sound, joined

SNAPSHOT_AFTER_NS = 400_000_000
"""By this far into a sentence, the speaker looks at what they mean."""
SNAPSHOT_AGAIN_NS, TRACK_AGAIN_NS = 4_000_000_000, 300_000_000
SOUND_MARGIN_NS, GESTURE_MARGIN_NS = 250_000_000, 500_000_000
MEMORY_NS = PRESENCE_NS
"""Of a longer utterance, only the end is used."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The frames to answer from, taken while the person is still speaking."""

    time_ns: int
    stamp_ns: int | None
    """The view's frame by its device's own clock."""
    views: Sequence[Frame | None]
    """The view, then the context views."""
    depth: Frame | None
    glasses: Frame | None
    """What the speaker's glasses see, unless that is the view."""


class ToTrack(NamedTuple):
    snapshot: Snapshot


@dataclass(frozen=True)
class Query:
    snapshot: Snapshot
    sound: Sound
    span: Utterance
    """Counted from the first sound of the feed."""
    start_ns: int
    end_ns: int
    """On the host's clock."""
    bodies: Sequence[tuple[int, Body]] | None
    """The speaker's, around the utterance; None if the view's device tracks no bodies."""
    gazes: Sequence[tuple[int, Gaze]] | None
    """Of any glasses."""


class Listener:
    def __init__(self, feed: Feed, views: Sequence[str], audio: str | None, pause_s: float) -> None:
        videos, microphones = feed.of_kind("video"), feed.of_kind("audio")
        if not videos or not microphones:
            lacking = "audio, such as a `microphone`" if videos else "video, such as a `camera`"
            raise InputError(f"A live answer needs a source of {lacking}.")
        if audio and audio not in microphones:
            raise InputError(f'no audio stream "{audio}". {suggest(audio, microphones)}')
        self._feed, self._audio = feed, audio or microphones[0]
        self._views = [video_of(view, videos) for view in views] or videos[:1]
        self.view = self._views[0]
        self._depth, self.skeleton, own_gaze = (
            _first(feed.of_kind(kind, beside=self.view)) for kind in ("depth", "skeleton", "gaze")
        )
        self.is_worn, self._gaze = bool(own_gaze), own_gaze or _first(feed.of_kind("gaze"))
        other_glasses = self._gaze and not self.is_worn
        self._glasses = _first(feed.of_kind("video", beside=self._gaze)) if other_glasses else ""
        self.camera, self.depth_camera = (
            Camera.of(feed.streams[name].details) if name else None
            for name in (self.view, self._depth)
        )
        self._layout = Layout.of(feed.streams[self.skeleton].details if self.skeleton else {})
        self._frames = {name: NewestFrame() for name in (*self._views, self._depth, self._glasses)}
        self._detector = Detector(pause_s=pause_s)
        self._converter = Converter(feed.streams[self._audio].rate_hz or 0)
        self._past: dict[str, deque[tuple[int, Any]]] = {
            name: deque() for name in (self._audio, self.skeleton, self._gaze)
        }
        self._snapshot: Snapshot | None = None
        self._stamp_ns: int | None = None
        self._tracked_ns = 0
        self._now_ns = self._heard_ns = 0
        """Where the sound ends: on the host's clock, and counted from its first sample."""

    def __iter__(self) -> Iterator[Snapshot | ToTrack | Query]:
        for item in self._feed.items:
            if item.stream in self._frames:
                self._frames[item.stream].put(item.time_ns, item.data)
                self._stamp_ns = item.stamp_ns if item.stream == self.view else self._stamp_ns
            elif item.stream == self._audio:
                yield from self._hear(item)
            elif item.stream in (self.skeleton, self._gaze):
                self._remember(item.stream, item.time_ns, item.data)
        yield from map(self._query, self._detector.finish())

    def _hear(self, block: FeedItem) -> Iterator[Snapshot | ToTrack | Query]:
        sound = self._converter.convert(block.data)
        self._remember(block.stream, block.time_ns, sound)
        self._heard_ns += len(sound) * SAMPLE_NS
        self._now_ns = block.time_ns + len(sound) * SAMPLE_NS
        yield from map(self._query, self._detector.hear(sound))
        if (started_ns := self._detector.started_ns) is None:
            return
        is_stale = not self._snapshot or self._now_ns - self._snapshot.time_ns > SNAPSHOT_AGAIN_NS
        if is_stale and self._heard_ns - started_ns >= SNAPSHOT_AFTER_NS:
            self._snapshot = self._new_snapshot()
            yield self._snapshot
            if self.is_worn:  # glasses move, so a ray belongs to its own frame
                yield ToTrack(self._snapshot)
        if not self.is_worn and self._now_ns - self._tracked_ns >= TRACK_AGAIN_NS:
            self._tracked_ns = self._now_ns
            yield ToTrack(self._new_snapshot())

    def _new_snapshot(self) -> Snapshot:
        *views, depth, glasses = (
            self._frames[name].take(self._now_ns)
            for name in (*self._views, self._depth, self._glasses)
        )
        time_ns = self._frames[self.view].time_ns if views[0] else self._now_ns
        return Snapshot(time_ns, self._stamp_ns, views, depth, glasses)

    def _query(self, utterance: Utterance) -> Query:
        snapshot, self._snapshot = self._snapshot or self._new_snapshot(), None
        start_ns, end_ns = (self._now_ns - self._heard_ns + heard_ns for heard_ns in utterance)
        sound = joined([sound for _, sound in self._past[self._audio]])
        spoken = sound[-((self._now_ns - start_ns + SOUND_MARGIN_NS) // SAMPLE_NS) :]
        bodies, gazes = (
            [timed for timed in self._past[name] if timed[0] >= start_ns - GESTURE_MARGIN_NS]
            if name
            else None
            for name in (self.skeleton, self._gaze)
        )
        if bodies:
            around = (seen for _, seen in self._past[self.skeleton])
            bodies = speaker_track(bodies, around, self._layout)
        return Query(snapshot, spoken, utterance, start_ns, end_ns, bodies, gazes)

    def _remember(self, stream: str, time_ns: int, data: Any) -> None:
        past = self._past[stream]
        past.append((time_ns, data))
        while past[0][0] < time_ns - MEMORY_NS:
            past.popleft()


def _first(streams: Sequence[str]) -> str:
    return streams[0] if streams else ""
