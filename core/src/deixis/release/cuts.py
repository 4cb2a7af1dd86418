"""A stream's items within one interaction. Nothing outside it can be read through a cut."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from deixis.cues.recorded import SessionCues
from deixis.geometry import Camera, Layout
from deixis.kit.wav import write_wav
from deixis.release.blurring import Blur
from deixis.release.dates import undated
from deixis.samples import Cues
from deixis.samples.people import Person
from deixis.sessions.audio import AudioStream, mono
from deixis.sessions.frames import FrameStream, image_file, image_files
from deixis.study.timeline import Indices, Track


class Cut:
    """Iterates over `(session time, data)`, with data as `deixis.sessions.items` describes it."""

    def __init__(
        self, track: Track[Any], indices: Indices, name: str, view: str, origin_ns: int
    ) -> None:
        self.name = name
        """The stream's, unless that has a person's name in it."""
        self.kind: str = track.stream.kind
        self.device = name.partition(".")[0]
        self.view = view
        """The device's name, or the stream's if the device has several of this kind."""
        self.rate_hz: float | None = track.stream.rate_hz
        self.times_ns: list[int] = (track.times_ns[indices] - origin_ns).tolist()
        self._stream, self._indices = track.stream, indices

    @property
    def layout(self) -> Layout:
        """Of a skeleton stream's bodies."""
        return Layout.of(self._stream.details)

    def __len__(self) -> int:
        return len(self.times_ns)

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        data = (undated(item.data) for item in self._stream.items(self._indices))
        return zip(self.times_ns, data, strict=True)


class NumbersCut(Cut):
    """Of a plugin's own kind of stream, less its texts."""

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        for time_ns, data in super().__iter__():
            if isinstance(data, np.ndarray):
                yield time_ns, data
            else:
                fields = data.items() if isinstance(data, dict) else ()
                yield time_ns, {name: value for name, value in fields if is_numeric(value)}


class FrameCut(Cut):
    """Video, depth or infrared, with faces and reviewers' regions blurred where they must be."""

    _stream: FrameStream

    def __init__(
        self,
        track: Track[FrameStream],
        indices: Indices,
        name: str,
        view: str,
        origin_ns: int,
        cues: SessionCues,
        blur: Blur,
    ) -> None:
        super().__init__(track, indices, name, view, origin_ns)
        self.suffix = ".jpg" if self.kind == "video" else ".png"
        self._track, self._cues, self._blur = track, cues, blur

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        frames = self._blur.frames(self._track, self._indices.tolist())
        return zip(self.times_ns, frames, strict=True)

    @property
    def size_px(self) -> tuple[int, int]:
        return self._stream.size_px

    @property
    def camera(self) -> Camera | None:
        return self._stream.camera

    def video_frames(self) -> Iterator[av.VideoFrame]:
        """Colour frames for an encoder, which is quicker than going through their RGB pixels.

        Each is `yuv420p` in limited range, with its `colorspace` set, or else `rgb24`.
        """
        return self._blur.video_frames(self._track, self._indices.tolist())

    def files(self) -> Iterator[bytes]:
        """Each frame as a JPEG, the camera's own if nothing is blurred, or a 16-bit PNG."""
        if self._blur.applies_to(self._track):
            return (image_file(pixels) for _, pixels in self)
        indices = self._indices.tolist()
        return (  # EXIF tells when and where a photo was taken
            image_file(self._stream[index].data) if b"Exif\0\0" in file[:1024] else file
            for index, file in zip(indices, image_files(self._stream, indices), strict=True)
        )

    def people(self) -> Iterator[Sequence[Person] | None]:
        """Whom the tracker found in each frame, with their joints; None if it wasn't tracked."""
        return map(
            self._blur.timeline.people.get(self._stream.name, {}).get, self._indices.tolist()
        )

    def cues(self, other_views: bool = False) -> Iterator[Cues]:
        """The rays and the gaze in each frame. Depth and infrared have none.

        With `other_views`, the gaze of glasses is also looked for in this view, which is slow.
        """
        for index in self._indices.tolist():
            if self.kind == "video":
                yield self._cues.at(self._stream.name, index, other_views=other_views).cues
            else:
                yield Cues()


class Sound:
    """An audio stream from the interaction's start to its end, silent where it has gaps."""

    def __init__(self, track: Track[AudioStream], name: str, start_ns: int, end_ns: int) -> None:
        self.name, self.rate_hz = name, round(track.stream.rate_hz)
        self._track, self._span_ns = track, (start_ns, end_ns)

    def samples(self) -> NDArray[np.int16]:
        """(frames, channels)"""
        return self._track.samples(*self._span_ns)

    def mono(self) -> NDArray[np.int16]:
        return mono(self.samples())

    def wav(self) -> bytes:
        """`mono` as a file."""
        file = io.BytesIO()
        write_wav(file, self.rate_hz, [self.mono()])
        return file.getvalue()


def is_numeric(value: object) -> bool:
    """Whether a JSON value is a number or lists of numbers."""
    if isinstance(value, list):
        return all(map(is_numeric, value))
    return isinstance(value, int | float)
