"""The signs that Whisper skipped, repeated or guessed words."""

import zlib
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from deixis.contracts.transcriber import Word
from deixis.voice import RATE_HZ, SAMPLE_NS
from deixis_whisper_core.windows import Passage, SpeechWindow

SURE = 0.6
"""A passage whose words' mean probability is lower is doubtful."""
LOOPING = 2.4
"""Text that zlib shrinks by more than this repeats itself. It is Whisper's own limit."""
SLOWEST_S = 2.0
"""With more speech than this for each word, some were skipped."""
LONGEST_HOLE_S = 2.5
"""The same if no word ends for this long. No pause in a passage is more than a second."""
REACH = 2
"""A skipped or repeated line misplaces the words of up to this many passages on each side."""


def is_broken(passage: Passage, words: Sequence[Word]) -> bool:
    text = "".join(word.text for word in words).encode()
    is_sparse = len(words) < max(1, len(passage.sound) / RATE_HZ / SLOWEST_S)
    edges = (passage.offset, passage.offset + len(passage.sound))
    ends_ns = sorted([*(edge * SAMPLE_NS for edge in edges), *(word.end_ns for word in words)])
    has_hole = np.diff(ends_ns).max() > LONGEST_HOLE_S * 1e9
    return is_sparse or has_hole or len(text) > LOOPING * len(zlib.compress(text))


def _echoes(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """Where each phrase that repeats the one just before it starts and ends."""
    said = ["".join(filter(str.isalnum, word.text.casefold())) for word in words]
    for count in range(1, len(said) // 2 + 1):
        for start in range(count, len(said) - count + 1):
            if said[start - count : start] == said[start : start + count]:
                yield start, start + count


def without_echo(words: list[Word]) -> list[Word]:
    """Less the repeats that Whisper may add at the end, for which alignment finds no sound."""
    timeless = [word.start_ns == word.end_ns for word in words]
    is_echo = (start for start, end in _echoes(words) if fmean(timeless[start:end]) >= 0.5)
    return words[: min((s for s in is_echo if fmean(timeless[s:]) >= 0.5), default=None)]


def stutters(words: Sequence[Word]) -> bool:
    """People double single words often enough, but a doubled phrase is worth a second try."""
    return any(end - start > 1 or len(words) == 2 for start, end in _echoes(words))


def suspect_passages(window: SpeechWindow, words: Sequence[Word]) -> list[int]:
    """The indices of the passages whose words may be wrong or misplaced, in order."""
    suspect: set[int] = set()
    for index, own in enumerate(window.deal(words)):
        if is_broken(window.passages[index], own):
            suspect.update(range(index - REACH, index + REACH + 1))
        elif stutters(own):
            suspect.add(index)
    for before, word in zip([None, *words], words, strict=False):
        # Alignment often stretches a sentence's first word back over the gap, which does no harm.
        opens_a_sentence = before is not None and not before.text[-1].isalnum()
        for index in window.straddled(word):
            if not (opens_a_sentence and window.passage_of(word) == index):
                suspect.update((index - 1, index))
    return sorted(suspect.intersection(range(len(window.passages))))


def is_doubtful(passage: Passage, words: Sequence[Word]) -> bool:
    return is_broken(passage, words) or fmean(word.probability for word in words) < SURE
