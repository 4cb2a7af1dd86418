"""Follows a feed, and says when to look and when something was asked. It does nothing slow."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from deixis.cues.speaker import PRESENCE_NS, speaker_track
from deixis.cues.views import video_of
from deixis.geometry import Camera
from deixis.kit.errors import InputError, suggest
from deixis.live.feed import Feed, Heard
from deixis.live.frames import Frame, NewestFrame
from deixis.sessions.items import Body, Gaze
from deixis.voice.detector import Detector, Utterance
from deixis.voice.sound import SAMPLE_NS, Converter, Sound, joined

LOOK_AFTER_NS = 400_000_000
"""By this far into a sentence, the speaker looks at what they mean."""
LOOK_AGAIN_NS = 4_000_000_000
SOUND_MARGIN_NS, GESTURE_MARGIN_NS = 250_000_000, 500_000_000
MEMORY_NS = PRESENCE_NS
"""Of a longer utterance, only the end is used."""


@dataclass(frozen=True, eq=False)
class Look:
    """The frames to answer from, taken while the person is still speaking."""

    time_ns: int
    views: Sequence[Frame | None]
    """The view, then the context views."""
    depth: Frame | None


@dataclass(frozen=True)
class Question:
    look: Look
    sound: Sound
    span: Utterance
    """Counted from the first sound of the feed."""
    end_ns: int
    """On the host's clock."""
    bodies: Sequence[tuple[int, Body]] | None
    """The speaker's, around the utterance; None if the view's device tracks no bodies."""
    gazes: Sequence[tuple[int, Gaze]] | None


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
        self._depth, self._skeleton, self._gaze = (
            next(iter(feed.of_kind(kind, beside=self._views[0])), "")
            for kind in ("depth", "skeleton", "gaze")
        )
        self.camera, self.depth_camera = map(self._calibration, (self._views[0], self._depth))
        self._frames = {name: NewestFrame() for name in (*self._views, self._depth)}
        self._detector = Detector(pause_s=pause_s)
        self._converter = Converter(feed.streams[self._audio].rate_hz or 0)
        self._past: dict[str, deque[tuple[int, Any]]] = {
            name: deque() for name in (self._audio, self._skeleton, self._gaze)
        }
        self._look: Look | None = None
        self._now_ns = self._heard_ns = 0
        """Where the sound ends: on the host's clock, and counted from its first sample."""

    def __iter__(self) -> Iterator[Look | Question]:
        for heard in self._feed.items:
            if heard.stream in self._frames:
                self._frames[heard.stream].put(heard.time_ns, heard.data)
            elif heard.stream == self._audio:
                yield from self._hear(heard)
            elif heard.stream in (self._skeleton, self._gaze):
                self._remember(*heard)
        yield from map(self._question, self._detector.finish())

    def _hear(self, block: Heard) -> Iterator[Look | Question]:
        sound = self._converter.convert(block.data)
        self._remember(block.stream, block.time_ns, sound)
        self._heard_ns += len(sound) * SAMPLE_NS
        self._now_ns = block.time_ns + len(sound) * SAMPLE_NS
        yield from map(self._question, self._detector.hear(sound))
        started_ns = self._detector.started_ns
        if started_ns is None or self._heard_ns - started_ns < LOOK_AFTER_NS:
            return
        if self._look is None or self._now_ns - self._look.time_ns > LOOK_AGAIN_NS:
            self._look = self._new_look()
            yield self._look

    def _new_look(self) -> Look:
        views = [self._frames[name].take(self._now_ns) for name in self._views]
        time_ns = self._frames[self._views[0]].time_ns if views[0] else self._now_ns
        return Look(time_ns, views, self._frames[self._depth].take(self._now_ns))

    def _question(self, utterance: Utterance) -> Question:
        look, self._look = self._look or self._new_look(), None
        start_ns, end_ns = (self._now_ns - self._heard_ns + heard_ns for heard_ns in utterance)
        sound = joined([sound for _, sound in self._past[self._audio]])
        spoken = sound[-((self._now_ns - start_ns + SOUND_MARGIN_NS) // SAMPLE_NS) :]
        bodies, gazes = (
            [timed for timed in self._past[name] if timed[0] >= start_ns - GESTURE_MARGIN_NS]
            if name
            else None
            for name in (self._skeleton, self._gaze)
        )
        if bodies:
            bodies = speaker_track(bodies, (seen for _, seen in self._past[self._skeleton]))
        return Question(look, spoken, utterance, end_ns, bodies, gazes)

    def _remember(self, stream: str, time_ns: int, data: Any) -> None:
        past = self._past[stream]
        past.append((time_ns, data))
        while past[0][0] < time_ns - MEMORY_NS:
            past.popleft()

    def _calibration(self, stream: str) -> Camera | None:
        stored = stream and self._feed.streams[stream].details.get("camera")
        return Camera.from_json(stored) if stored else None
