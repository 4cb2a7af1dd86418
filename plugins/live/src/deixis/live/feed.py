"""What `live` listens to, from sensors or a recording, and which streams make an answer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from deixis.cues.views import video_of
from deixis.geometry import Camera, Layout
from deixis.kit.errors import InputError, suggest
from deixis.sessions.items import StreamInfo


class FeedItem(NamedTuple):
    stream: str
    time_ns: int
    """On the host's clock."""
    data: Any
    """As in an `Item`. A frame may instead be a function that reads it, should it be needed."""
    stamp_ns: int | None = None
    """On the stream's own clock."""


@dataclass(frozen=True)
class Feed:
    streams: Mapping[str, StreamInfo]
    """By `<device>.<name>`."""
    items: Iterable[FeedItem]
    realtime: bool = True
    """Otherwise the items wait for their reader, and their times are not the present."""

    def of_kind(self, kind: str, beside: str | None = None) -> list[str]:
        """The streams of a kind; with `beside`, only those of that stream's device."""
        device = "" if beside is None else f"{beside.partition('.')[0]}."
        return [n for n, info in self.streams.items() if info.kind == kind and n.startswith(device)]


class LiveStreams:
    """The name of a stream that the feed lacks is empty."""

    def __init__(self, feed: Feed, views: Sequence[str], audio: str | None) -> None:
        videos, microphones = feed.of_kind("video"), feed.of_kind("audio")
        self.text = "" if audio else _first(feed.of_kind("text"))
        """Sentences that come as text. They take the place of sound, unless `audio` is named."""
        if not videos or not (microphones or self.text):
            lacking = "audio, such as a `microphone`" if videos else "video, such as a `camera`"
            raise InputError(f"A live answer needs a source of {lacking}.")
        if audio and audio not in microphones:
            raise InputError(f'no audio stream "{audio}". {suggest(audio, microphones)}')
        self.audio = "" if self.text else audio or microphones[0]
        self.views = [video_of(view, videos) for view in views] or videos[:1]
        self.view = self.views[0]
        self.depth, self.skeleton, own_gaze = (
            _first(feed.of_kind(kind, beside=self.view)) for kind in ("depth", "skeleton", "gaze")
        )
        self.is_worn, self.gaze = bool(own_gaze), own_gaze or _first(feed.of_kind("gaze"))
        other_glasses = self.gaze and not self.is_worn
        self.glasses = _first(feed.of_kind("video", beside=self.gaze)) if other_glasses else ""
        """The video of the speaker's glasses, unless that is the view."""
        self.camera, self.depth_camera = (
            Camera.of(feed.streams[name].details) if name else None
            for name in (self.view, self.depth)
        )
        self.layout = Layout.of(feed.streams[self.skeleton].details if self.skeleton else {})


def _first(streams: Sequence[str]) -> str:
    return streams[0] if streams else ""
