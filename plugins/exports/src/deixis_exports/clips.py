"""Encodes clips frame for frame, each frame at its own time.

Cutting by time duplicates or loses frames of variable-rate video, so the encoder is given just
the frames that belong in the clip.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from deixis.contracts.exporter import FrameCut

TICKS_PER_S = 90_000
USUAL_RATE_HZ = 30
BT601 = 6
ONE_THREAD_PX = 320 * 240
"""Up to this many pixels, starting an encoder's threads costs more than they save."""

Timed = Iterable[tuple[int, av.VideoFrame]]
"""Frames with their times, in ticks."""


def nominal_rate_hz(cut: FrameCut) -> int:
    return round(cut.rate_hz or 0) or USUAL_RATE_HZ


def write_clip(cut: FrameCut, start_ns: int, file: Path, crf: int) -> None:
    """Colour as H.264; depth and infrared as FFV1 of the 16-bit values."""

    def timed() -> Iterator[tuple[int, av.VideoFrame]]:
        tick = -1
        for time_ns, image in cut:
            tick = max(tick + 1, round((time_ns - start_ns) * TICKS_PER_S / 1e9))
            yield tick, video_frame(image)

    file.parent.mkdir(parents=True, exist_ok=True)
    if cut.kind == "video":
        write_h264(timed(), TICKS_PER_S, nominal_rate_hz(cut), file, {"crf": str(crf), "bf": "0"})
    else:
        _encode(timed(), TICKS_PER_S, nominal_rate_hz(cut), file, "ffv1", {"g": "1"})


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
    settings = {"preset": "veryfast", "colorspace": str(BT601), "color_range": "tv"} | options
    _encode(frames, ticks_per_s, rate_hz, file, "libx264", settings)


def _encode(
    frames: Timed, ticks_per_s: int, rate_hz: int, file: Path, codec: str, options: dict[str, str]
) -> None:
    """Every frame is scaled to the size of the first."""
    tick_s, converter = Fraction(1, ticks_per_s), VideoReformatter()
    stream: Any = None
    layout = {"movflags": "+faststart"} if file.suffix == ".mp4" else {}
    with av.open(file, "w", container_options=layout) as container:
        for tick, frame in frames:
            if stream is None:
                stream = container.add_stream(codec, rate_hz, options)
                stream.width, stream.height = frame.width, frame.height
                stream.pix_fmt = "yuv420p" if frame.format.is_rgb else "gray16le"
                stream.time_base = stream.codec_context.time_base = tick_s
                stream.thread_type = "AUTO"
                stream.thread_count = int(frame.width * frame.height <= ONE_THREAD_PX)
                form = stream.width, stream.height, stream.pix_fmt
                matrix = {"dst_colorspace": "ITU601", "dst_color_range": "MPEG"}
                how: Any = matrix if frame.format.is_rgb else {"interpolation": "POINT"}
            converted = converter.reformat(frame, *form, threads=1, **how)
            converted.pts, converted.time_base = tick, tick_s
            container.mux(stream.encode(converted))
        container.mux(stream.encode())
