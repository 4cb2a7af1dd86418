"""Finds the utterances in an audio track, a few seconds of it at a time."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from deixis.sessions import AudioStream
from deixis.study import UNKNOWN_NS, Track
from deixis.voice import Converter, Detector, Sound
from deixis_speech import SpeechOptions

__all__ = ["listen"]

BLOCK_S = 10
BRIDGED_NS = 250_000_000
"""Lost audio up to this long is passed over, so a dropped buffer doesn't split an utterance."""


class Heard(NamedTuple):
    start_ns: int
    end_ns: int
    raw_start_ns: int


def listen(track: Track[AudioStream], options: SpeechOptions) -> Iterator[Heard]:
    """In the stream's order. Audio that isn't synchronised is passed over."""
    stream = track.stream
    offsets = np.array(stream.rows["offset"])

    def times_ns(frame: int) -> tuple[int, int]:
        """A stored frame's session time and raw time, from the stamp of its own block."""
        index = offsets.searchsorted(frame, "right") - 1
        within_ns = round(int(frame - offsets[index]) * 1e9 / stream.rate_hz)
        return int(track.times_ns[index]) + within_ns, int(stream.times_ns[index]) + within_ns

    for frames in _stretches(track):
        detector = Detector(
            pause_s=options.pause_s, shortest_s=options.shortest_s, threshold=options.threshold
        )
        for utterance in detector.utterances(_sounds(stream, frames)):
            first, last = (
                frames[min(round(time_ns * stream.rate_hz / 1e9), len(frames) - 1)]
                for time_ns in utterance
            )
            start_ns, raw_start_ns = times_ns(first)
            yield Heard(start_ns, times_ns(last)[0], raw_start_ns)


def _stretches(track: Track[AudioStream]) -> Iterator[range]:
    """The stored frames between long gaps, clock steps and restarts."""
    stream, placed = track.stream, track.times_ns != UNKNOWN_NS
    offsets, sizes = stream.rows["offset"], stream.rows["size"]
    slips_ns = np.abs(np.diff(stream.times_ns) - sizes[:-1] * 1e9 / stream.rate_hz)
    breaks = (slips_ns > BRIDGED_NS) | (np.diff(stream.segments) != 0) | np.diff(placed)
    for first, end in pairwise([0, *(np.flatnonzero(breaks) + 1), len(stream)]):
        if placed[first]:
            yield range(int(offsets[first]), int(offsets[end - 1] + sizes[end - 1]))


def _sounds(stream: AudioStream, frames: range) -> Iterator[Sound]:
    converter, step = Converter(stream.rate_hz), round(BLOCK_S * stream.rate_hz)
    for start in frames[::step]:
        yield converter.convert(stream.samples(start, min(start + step, frames.stop)))
    yield converter.finish()
