"""A session's excerpts as one medium from the first on: black and silent between them."""

import wave
from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

import av
import numpy as np

from deixis.contracts.exporter import Excerpt, FrameCut
from deixis_exports.clips import nominal_rate_hz, video_frame, write_h264


def write_sound(excerpts: Sequence[Excerpt], file: Path) -> None:
    """A mono WAV of the stream that is transcribed."""
    heard = [(each.start_ns, each.sounds[0]) for each in excerpts if each.sounds]
    rate_hz, written = heard[0][1].rate_hz, 0
    with wave.open(str(file), "wb") as writer:
        writer.setparams((1, 2, rate_hz, 0, "NONE", ""))
        for start_ns, sound in heard:
            first = round((start_ns - excerpts[0].start_ns) * rate_hz / 1e9)
            for silent in range(written, first, rate_hz):
                writer.writeframes(bytes(2 * min(rate_hz, first - silent)))
            fresh = sound.mono()[max(written - first, 0) :]
            writer.writeframes(fresh.tobytes())
            written = max(written, first) + len(fresh)


def write_video(excerpts: Sequence[Excerpt], view: str, file: Path) -> None:
    """H.264 at a constant rate, because ELAN steps through video by one frame's duration."""
    filmed = [
        (each, cut)
        for each in excerpts
        for cut in each.frames
        if (cut.kind, cut.view) == ("video", view)
    ]
    rate_hz = nominal_rate_hz(filmed[0][1])
    frames = enumerate(_frames(filmed, excerpts[0].start_ns, rate_hz))
    write_h264(frames, rate_hz, rate_hz, file, {"crf": "23", "g": str(rate_hz)})


def _frames(
    filmed: Sequence[tuple[Excerpt, FrameCut]], origin_ns: int, rate_hz: int
) -> Iterator[av.VideoFrame]:
    def tick_of(time_ns: int) -> int:
        return round((time_ns - origin_ns) * rate_hz / 1e9)

    width, height = filmed[0][1].size_px
    black, tick = video_frame(np.zeros((height, width, 3), np.uint8)), 0
    for excerpt, cut in filmed:
        yield from repeat(black, max(tick_of(cut.times_ns[0]) - tick, 0))
        tick = max(tick, tick_of(cut.times_ns[0]))
        for (_, image), until_ns in zip(cut, [*cut.times_ns[1:], excerpt.end_ns], strict=True):
            if (ticks := tick_of(until_ns) - tick) > 0:
                yield from repeat(video_frame(image), ticks)
                tick += ticks
    yield black
