"""Finds the utterances in an audio track, a few seconds of it at a time."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from deixis.sessions import AudioStream
from deixis.study import UNKNOWN_NS, Track
from deixis.voice import Converter, Detector, Sound, Utterance
from deixis_speech import SpeechOptions

__all__ = ["listen"]

BLOCK_S = 10
BRIDGED_NS = 250_000_000
"""Lost audio up to this long is passed over, so a dropped buffer doesn't split an utterance."""


class Heard(NamedTuple):
    start_ns: int
    end_ns: int
    raw_start_ns: int
    level_db: float
    is_murmur: bool


def listen(track: Track[AudioStream], options: SpeechOptions) -> Iterator[Heard]:
    """Audio that isn't synchronised is passed over."""
    stream = track.stream
    offsets = np.array(stream.rows["offset"])

    def times_ns(frame: int) -> tuple[int, int]:
        """A stored frame's session time and raw time, from the stamp of its own block."""
        index = offsets.searchsorted(frame, "right") - 1
        within_ns = round(int(frame - offsets[index]) * 1e9 / stream.rate_hz)
        return int(track.times_ns[index]) + within_ns, int(stream.times_ns[index]) + within_ns

    for frames in _stretches(track):
        for utterance, is_murmur in _utterances(stream, frames, options):
            first, last = (
                frames[min(round(time_ns * stream.rate_hz / 1e9), len(frames) - 1)]
                for time_ns in utterance
            )
            start_ns, raw_start_ns = times_ns(first)
            level_db = _level_db(stream, first, last)
            yield Heard(start_ns, times_ns(last)[0], raw_start_ns, level_db, is_murmur)


def _utterances(
    stream: AudioStream, frames: range, options: SpeechOptions
) -> Iterator[tuple[Utterance, bool]]:
    """All the speech, and whether each part is only a murmur.

    In a crowded room, speech never pauses. So the speakers are found first, and the murmur is
    what is left between them.
    """
    detector = partial(
        Detector,
        pause_s=options.pause_s,
        shortest_s=options.shortest_s,
        threshold=options.threshold,
    )
    choosy = detector()
    speakers = list(choosy.utterances(_sounds(stream, frames)))
    yield from ((utterance, False) for utterance in speakers)
    if choosy.has_ignored_chatter:
        for speech in detector(ignore_chatter=False).utterances(_sounds(stream, frames)):
            for part in _outside(speech, speakers, round(options.margin_s * 1e9)):
                if part.end_ns - part.start_ns > options.shortest_s * 1e9:
                    yield part, True


def _outside(speech: Utterance, speakers: list[Utterance], margin_ns: int) -> Iterator[Utterance]:
    """The parts of `speech` around the speakers and their margins. Some may be empty."""
    start_ns = speech.start_ns
    for speaker in speakers:
        before_ns, after_ns = speaker.start_ns - margin_ns, speaker.end_ns + margin_ns
        if after_ns > start_ns and before_ns < speech.end_ns:
            yield Utterance(start_ns, before_ns)
            start_ns = after_ns
    yield Utterance(start_ns, speech.end_ns)


def _level_db(stream: AudioStream, first: int, last: int) -> float:
    """Of the loudest channel, over the first seconds."""
    samples = stream.samples(first, min(last + 1, first + round(BLOCK_S * stream.rate_hz)))
    return 10 * math.log10(1e-3 + samples[::7].var(axis=0).max())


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
