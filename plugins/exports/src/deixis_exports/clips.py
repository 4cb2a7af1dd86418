"""Encodes clips frame for frame, each frame at its own time.

Cutting by time duplicates or loses frames of variable-rate video, so the encoder is given just
the frames that belong in the clip.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from deixis.contracts.exporter import FrameCut

TICKS_PER_S = 90_000
USUAL_RATE_HZ = 30
BT709, BT601 = 1, 6
ONE_THREAD_PX = 320 * 240
"""Up to this many pixels, starting an encoder's threads costs more than they save."""
FRAMES_AHEAD = 24

T = TypeVar("T")
Timed = Iterable[tuple[int, av.VideoFrame]]
"""Frames with their times, in ticks."""


def nominal_rate_hz(cut: FrameCut) -> int:
    return round(cut.rate_hz or 0) or USUAL_RATE_HZ


def write_clip(cut: FrameCut, start_ns: int, file: Path, crf: int) -> None:
    """Colour as H.264; depth and infrared as FFV1 of the 16-bit values."""

    def timed(frames: Iterable[av.VideoFrame]) -> Iterator[tuple[int, av.VideoFrame]]:
        tick = -1
        for time_ns, frame in zip(cut.times_ns, frames, strict=True):
            tick = max(tick + 1, round((time_ns - start_ns) * TICKS_PER_S / 1e9))
            yield tick, frame

    file.parent.mkdir(parents=True, exist_ok=True)
    rate_hz = nominal_rate_hz(cut)
    if cut.kind == "video":
        frames = colour_frames(cut)
        write_h264(timed(frames), TICKS_PER_S, rate_hz, file, {"crf": str(crf), "bf": "0"})
    else:
        frames = (video_frame(image) for _, image in cut)
        _encode(timed(frames), TICKS_PER_S, rate_hz, file, "ffv1", {"g": "1"})


def colour_frames(cut: FrameCut) -> Iterable[av.VideoFrame]:
    """Ready for `write_h264`."""
    return map(_with_even_sides, cut.video_frames())


def _with_even_sides(frame: av.VideoFrame) -> av.VideoFrame:
    return video_frame(frame.to_ndarray()) if frame.width % 2 or frame.height % 2 else frame


def video_frame(image: NDArray[Any]) -> av.VideoFrame:
    """In colour, an odd side gains a pixel at the right or the bottom, so boxes stay true."""
    if image.ndim == 2:
        return av.VideoFrame.from_ndarray(image, "gray16le")
    height, width = image.shape[:2]
    if width % 2 or height % 2:
        image = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)))
    return av.VideoFrame.from_ndarray(image, "rgb24")


def write_h264(
    frames: Timed, ticks_per_s: int, rate_hz: int, file: Path, options: dict[str, str]
) -> None:
    with closing(_read_ahead(iter(frames))) as ready:
        _encode(ready, ticks_per_s, rate_hz, file, "libx264", {"preset": "veryfast"} | options)


def _read_ahead(frames: Iterator[T]) -> Generator[T, None, None]:
    """On a thread of its own, so that the encoder has work while a frame is scanned for faces."""
    reader = ThreadPoolExecutor(1)
    try:
        coming = deque(reader.submit(next, frames, None) for _ in range(FRAMES_AHEAD))
        while (frame := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, frames, None))
            yield frame
    finally:
        reader.shutdown(cancel_futures=True)


def _encode(
    frames: Timed, ticks_per_s: int, rate_hz: int, file: Path, codec: str, options: dict[str, str]
) -> None:
    """Every frame gets the size and the colour matrix of the first."""
    tick_s, converter = Fraction(1, ticks_per_s), VideoReformatter()
    stream: Any = None
    layout = {"movflags": "+faststart"} if file.suffix == ".mp4" else {}
    with av.open(file, "w", container_options=layout) as container:
        for tick, frame in frames:
            if stream is None:
                stream = container.add_stream(codec, rate_hz, options)
                stream.time_base = stream.codec_context.time_base = tick_s
                conversion = _set_up(stream, frame)
            converted = frame
            if (frame.width, frame.height, frame.format.name) != conversion.form:
                converted = converter.reformat(frame, *conversion.form, threads=1, **conversion.how)
            converted.pts, converted.time_base = tick, tick_s
            container.mux(stream.encode(converted))
        container.mux(stream.encode())


class _Conversion(NamedTuple):
    form: tuple[int, int, str]
    """Width, height and pixel format."""
    how: dict[str, Any]


def _set_up(stream: Any, first: av.VideoFrame) -> _Conversion:
    stream.width, stream.height = first.width, first.height
    stream.thread_type = "AUTO"
    stream.thread_count = int(first.width * first.height <= ONE_THREAD_PX)
    if first.format.name == "gray16le":
        stream.pix_fmt, how = "gray16le", {"interpolation": "POINT"}
    else:
        is_hd = not first.format.is_rgb and first.colorspace == BT709
        stream.pix_fmt = "yuv420p"
        stream.codec_context.colorspace = BT709 if is_hd else BT601
        stream.codec_context.color_range = ColorRange.MPEG
        how = {"dst_colorspace": "ITU709" if is_hd else "ITU601", "dst_color_range": "MPEG"}
    return _Conversion((first.width, first.height, stream.pix_fmt), how)
