"""Packs the speech of many clips into windows for Whisper, and deals the words back out.

Whisper was trained on windows of 30 s, but its encoder takes shorter ones, at far less cost. It is
given only speech, because it invents words where nobody speaks.
"""

import math
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from deixis.contracts.transcriber import Word
from deixis.voice import RATE_HZ, SAMPLE_NS, Detector, Sound, Utterance, joined

FULL_SAMPLES = 30 * RATE_HZ
SHORTEST_SAMPLES = 10 * RATE_HZ
"""In less than this, silence included, Whisper tends to repeat itself."""
MARGIN_SAMPLES = RATE_HZ // 4
"""Kept on each side of an utterance, for the soft sounds that the detector misses."""
GAP_SAMPLES = RATE_HZ // 2
"""The silence between two passages in a window."""
LOOKAHEAD_SAMPLES = 4 * FULL_SAMPLES
UNUSED_SAMPLES = 2 * RATE_HZ
"""A window with no more room left than this is full enough."""
GRAIN_SAMPLES = RATE_HZ // 100
PAUSE_S = 1.0
"""A shorter pause stays within its passage."""


@dataclass(frozen=True)
class Passage:
    """A stretch of speech that starts at sample `offset` of the clip numbered `clip`."""

    clip: int
    offset: int
    sound: Sound
    voice: Utterance
    """Where in the clip the detector heard the voice that this is all or part of."""


def passages(clip: int, sound: Sound, room: int = FULL_SAMPLES) -> Iterator[Passage]:
    """The speech in a clip, in pieces that each fit in `room` samples."""
    # A missed word costs more here than a false alarm, which Whisper gets to judge again.
    detector = Detector(pause_s=PAUSE_S, threshold=0.35, ignore_chatter=False)
    for utterance in detector.utterances([sound]):
        start = max(0, utterance.start_ns // SAMPLE_NS - MARGIN_SAMPLES)
        end = min(len(sound), utterance.end_ns // SAMPLE_NS + MARGIN_SAMPLES)
        while start < end:
            stop = end if end - start <= room else start + _cut(sound[start:end], room)
            yield Passage(clip, start, sound[start:stop].copy(), utterance)
            start = stop


def _cut(sound: Sound, room: int) -> int:
    """The quietest fifth of a second in a window's second half: a breath, most likely."""
    first, width = room // 2, RATE_HZ // 5
    last = room - 2 * RATE_HZ  # so that the rest is more than a scrap
    energy = np.cumsum(np.square(sound[first:last], dtype=np.float64))
    return first + int(np.argmin(energy[width:] - energy[:-width])) + width // 2


class SpeechWindow:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        lengths = (len(passage.sound) + GAP_SAMPLES for passage in passages)
        self._starts = [0, *accumulate(lengths)]

    def sound(self) -> Sound:
        gap = np.zeros(GAP_SAMPLES, np.float32)
        return joined([part for passage in self.passages for part in (gap, passage.sound)][1:])

    def deal(self, words: Iterable[Word]) -> list[list[Word]]:
        """Each passage's words, on the time of its own clip."""
        dealt: list[list[Word]] = [[] for _ in self.passages]
        for word in words:
            index = self.passage_of(word)
            start_ns, end_ns = (self._in_clip(index, time_ns) for time_ns in word[1:3])
            dealt[index].append(word._replace(start_ns=start_ns, end_ns=end_ns))
        return dealt

    def passage_of(self, word: Word) -> int:
        # Alignment stretches a word over the pause before it more often than over the one after,
        # so a border lies early in its gap, and a word that ends in a voice belongs to it.
        borders_ns = [(start - GAP_SAMPLES * 3 // 4) * SAMPLE_NS for start in self._starts[1:-1]]
        voices_ns = [(start + 3 * MARGIN_SAMPLES // 2) * SAMPLE_NS for start in self._starts[1:-1]]
        middle_ns = (word.start_ns + word.end_ns) // 2
        return max(bisect(borders_ns, middle_ns), bisect(voices_ns, word.end_ns))

    def straddled(self, word: Word) -> list[int]:
        """The passages that a word reaches well into, from well inside the one before."""
        first, last = word.start_ns // SAMPLE_NS, word.end_ns // SAMPLE_NS
        return [
            index
            for index, start in enumerate(self._starts[1:-1], 1)
            if first < start - GAP_SAMPLES - 2 * MARGIN_SAMPLES and last > start + MARGIN_SAMPLES
        ]

    def _in_clip(self, index: int, time_ns: int) -> int:
        passage = self.passages[index]
        sample = min(max(time_ns // SAMPLE_NS - self._starts[index], 0), len(passage.sound))
        return min(max((passage.offset + sample) * SAMPLE_NS, passage.voice[0]), passage.voice[1])


def room_in(window_s: int) -> int:
    """How many samples a window holds. One that is cut short needs silence to mark its end."""
    return FULL_SAMPLES if window_s * RATE_HZ == FULL_SAMPLES else (window_s - 1) * RATE_HZ


def fitted_samples(sound: Sound, window_s: int) -> int:
    """The length to pad a window to: half as long again, in whole seconds."""
    samples = max(SHORTEST_SAMPLES, len(sound) * 3 // 2)
    return min(math.ceil(samples / RATE_HZ), window_s) * RATE_HZ


def pack(passages: Iterable[Passage], room: int) -> Iterator[SpeechWindow]:
    """As few windows as may be, for which a passage can overtake others."""
    waiting: list[Passage] = []
    for passage in passages:
        waiting.append(passage)
        while sum(len(each.sound) for each in waiting) > LOOKAHEAD_SAMPLES:
            yield _take_window(waiting, room)
    while waiting:
        yield _take_window(waiting, room)


def _take_window(waiting: list[Passage], room: int) -> SpeechWindow:
    """In their order, if that nearly fills it. Choosing short passages by their length would bring
    the same words together, and Whisper skips a line that repeats its neighbour."""
    ends = accumulate(len(each.sound) + GAP_SAMPLES for each in waiting)
    fitting = [end - GAP_SAMPLES for end in ends if end - GAP_SAMPLES <= room]
    if room - fitting[-1] > UNUSED_SAMPLES:
        return _take_fullest(waiting, room)
    return SpeechWindow([waiting.pop(0) for _ in fitting])


def _take_fullest(waiting: list[Passage], room: int) -> SpeechWindow:
    """Takes out the first passage, and those others that leave the least of its window unused."""
    sizes = [math.ceil((len(each.sound) + GAP_SAMPLES) / GRAIN_SAMPLES) for each in waiting]
    fitting = (2 << (room + GAP_SAMPLES) // GRAIN_SAMPLES) - 1
    # Bit n of totals[i] says that a choice among the passages up to i has the size n.
    totals = [1 << sizes[0]]
    for size in sizes[1:]:
        totals.append((totals[-1] | totals[-1] << size) & fitting)
    total, taken = totals[-1].bit_length() - 1, []
    for index in reversed(range(len(waiting))):
        if not index or not totals[index - 1] >> total & 1:
            taken.append(waiting.pop(index))
            total -= sizes[index]
    return SpeechWindow(taken[::-1])
