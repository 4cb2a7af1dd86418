"""A session's excerpts as one medium that begins at `origin_ns`: black and silent outside them."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray

from deixis.contracts.exporter import Excerpt, FrameCut
from deixis.kit import write_wav
from deixis_exports.clips import colour_frames, nominal_rate_hz, video_frame, write_h264


def write_sound(excerpts: Sequence[Excerpt], origin_ns: int, file: Path) -> None:
    """A mono WAV of the stream that is transcribed."""
    rate_hz = next(each.sounds[0].rate_hz for each in excerpts if each.sounds)
    with file.open("wb") as opened:
        write_wav(opened, rate_hz, _blocks(excerpts, origin_ns, rate_hz))


def _blocks(
    excerpts: Sequence[Excerpt], origin_ns: int, rate_hz: int
) -> Iterator[NDArray[np.int16]]:
    written = 0
    for excerpt in (each for each in excerpts if each.sounds):
        first = round((excerpt.start_ns - origin_ns) * rate_hz / 1e9)
        for silent in range(written, first, rate_hz):
            yield np.zeros(min(rate_hz, first - silent), np.int16)
        fresh = excerpt.sounds[0].mono()[max(written - first, 0) :]
        yield fresh
        written = max(written, first) + len(fresh)


def write_video(excerpts: Sequence[Excerpt], view: str, origin_ns: int, file: Path) -> None:
    """H.264 at a constant rate, because ELAN steps through video by one frame's duration."""
    filmed = [
        (each, cut)
        for each in excerpts
        for cut in each.frames
        if (cut.kind, cut.view) == ("video", view)
    ]
    rate_hz = nominal_rate_hz(filmed[0][1])
    frames = enumerate(_frames(filmed, origin_ns, rate_hz))
    write_h264(frames, rate_hz, rate_hz, file, {"crf": "23", "g": str(rate_hz)})


def _frames(
    filmed: Sequence[tuple[Excerpt, FrameCut]], origin_ns: int, rate_hz: int
) -> Iterator[av.VideoFrame]:
    def tick_of(time_ns: int) -> int:
        return round((time_ns - origin_ns) * rate_hz / 1e9)

    black, tick = _black_like(filmed[0][1]), 0
    for excerpt, cut in filmed:
        yield from repeat(black, max(tick_of(cut.times_ns[0]) - tick, 0))
        tick = max(tick, tick_of(cut.times_ns[0]))
        ends_ns = [*cut.times_ns[1:], excerpt.end_ns]
        for frame, until_ns in zip(colour_frames(cut), ends_ns, strict=True):
            if (ticks := tick_of(until_ns) - tick) > 0:
                yield from repeat(frame, ticks)
                tick += ticks
    yield black


def _black_like(cut: FrameCut) -> av.VideoFrame:
    """A video's first frame decides its colour matrix, and that is often a black one."""
    first = next(iter(colour_frames(cut)))
    black = video_frame(np.zeros((first.height, first.width, 3), np.uint8))
    if not first.format.is_rgb:
        black = black.reformat(format=first.format.name, dst_color_range=ColorRange.MPEG)
        black.colorspace = first.colorspace
    return black
