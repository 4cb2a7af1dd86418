import itertools

import numpy as np
import pytest

from deixis.contracts.transcriber import Transcriber, Transcript, Word
from deixis.testing.transcriber import check_transcriber

TONE = np.cos(np.arange(16_000, dtype=np.float32))
CALLS = itertools.count()


def hear(clip):
    loud_ns = (np.flatnonzero(clip) * 62_500).tolist()
    if not loud_ns:
        return Transcript()
    first, middle, last = loud_ns[0], loud_ns[len(loud_ns) // 2], loud_ns[-1]
    return Transcript("a tone", (Word("a", first, middle), Word("tone", middle, last)))


def with_words(change):
    return lambda clips: [
        Transcript(each.text, tuple(change(each.words))) for each in map(hear, clips)
    ]


def with_times(change):
    return with_words(lambda words: [Word(w.text, change(w[1]), change(w[2])) for w in words])


MISTAKES = {
    "even a silent one": lambda clips: [each for each in map(hear, clips) if each.text],
    "silence must give no text": lambda clips: [
        hear(clip) if clip.any() else Transcript("Thanks for watching!") for clip in clips
    ],
    "its own clip": lambda clips: sorted(map(hear, clips), key=lambda each: each.text),
    "left as they were": lambda clips: [hear(np.multiply(clip, 2, out=clip)) for clip in clips],
    "first sample of their clip": lambda clips: [hear(np.trim_zeros(clip)) for clip in clips],
    "Python ints": with_times(lambda time_ns: time_ns / 1e9),
    "nanoseconds": with_times(lambda time_ns: time_ns // 1_000_000),
    "within its clip": with_times(lambda time_ns: time_ns + 30 * 10**9),
    "order of time": with_words(reversed),
    "between 0 and 1": with_words(lambda words: [w._replace(probability=-0.3) for w in words]),
    "same text": lambda clips: [
        Transcript(each.text and f"take {next(CALLS)}", each.words) for each in map(hear, clips)
    ],
}


class Made(Transcriber):
    def __init__(self, transcribe):
        self._transcribe = transcribe

    def transcribe(self, clips):
        return self._transcribe(clips)


def test_a_plain_transcriber_passes():
    check_transcriber(Made(lambda clips: map(hear, clips)), TONE)


@pytest.mark.parametrize("rule", MISTAKES)
def test_mistakes_are_caught(rule):
    with pytest.raises(AssertionError, match=rule):
        check_transcriber(Made(MISTAKES[rule]), TONE)
