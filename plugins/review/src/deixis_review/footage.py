"""A session's frames and sound, in forms that a browser shows and plays."""

from functools import cached_property
from io import BytesIO
from threading import Lock

from PIL import Image

from deixis import InputError
from deixis.kit import warn, write_wav
from deixis.sessions import AudioStream, FrameStream, mono
from deixis.study import NoAudio, Timeline, Track, audio_track, speech_ns

LONGEST_SOUND_S = 600
QUALITY = 85
"""Of the JPEGs that the page plays. An export's are finer, and take longer to make."""


def video_track(timeline: Timeline, view: str) -> Track[FrameStream]:
    if timeline[view].stream.kind != "video":
        raise InputError(f"{view} is not a video.")
    return timeline[view]


class Footage:
    def __init__(self, timeline: Timeline, audio: str | None) -> None:
        self.timeline, self._audio = timeline, audio
        self._reels = {stream.name: _Reel(stream) for stream in timeline.session.of_kind("video")}

    def jpeg(self, view: str, index: int) -> bytes:
        if not 0 <= index < len(video_track(self.timeline, view).stream):
            raise InputError(f"{view} has no frame {index}.")
        return self._reels[view].jpeg(index)

    def wav(self, start_ns: int, end_ns: int) -> bytes | None:
        """What the transcriber listens to, in mono; None if the session has no sound."""
        if (track := self._microphone) is None:
            return None
        samples = track.samples(start_ns, min(end_ns, start_ns + LONGEST_SOUND_S * 10**9))
        written = BytesIO()
        write_wav(written, round(track.stream.rate_hz), [mono(samples)])
        return written.getvalue()

    @cached_property
    def speech_ns(self) -> list[tuple[int, int]]:
        """When someone speaks, in the whole session."""
        try:
            track = self._microphone
            return [*speech_ns(track, *self.timeline.bounds_ns)] if track else []
        except InputError as error:
            warn(f"Speech outside the interactions isn't shown. {error}")
            return []

    @cached_property
    def _microphone(self) -> Track[AudioStream] | None:
        try:
            return audio_track(self.timeline, self._audio)
        except NoAudio:
            return None


class _Reel:
    """Reads one frame at a time, so that the stream's decoder can go on from the one before."""

    def __init__(self, stream: FrameStream) -> None:
        self._stream, self._lock = stream, Lock()

    def jpeg(self, index: int) -> bytes:
        if recorded := self._stream.jpeg(index):
            return recorded
        with self._lock:
            item = self._stream[index]
        file = BytesIO()
        Image.fromarray(item.data).save(file, "JPEG", quality=QUALITY)
        return file.getvalue()
