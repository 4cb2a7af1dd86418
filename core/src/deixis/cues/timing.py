"""When each pointing gesture comes, relative to the word that it goes with."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product

from deixis.cues.gestures import gestures_of
from deixis.study.disagreements import plain_words
from deixis.study.gestures import Phases
from deixis.study.study import Study
from deixis.voice.transcripts import Word


@dataclass(frozen=True)
class TimedGesture:
    """A gesture, and its deictic word if it has one."""

    phases: Phases[int]
    word: Word | None

    @property
    def lag_s(self) -> float | None:
        """From the start of the word to the start of the hold. Negative if the hand is first."""
        if self.word is None or self.phases.hold_start is None:
            return None
        return (self.phases.hold_start - self.word.start_ns) / 1e9


def timed_gestures(
    study: Study, interaction: str, deictic_words: Collection[str]
) -> list[TimedGesture]:
    """An interaction's gestures, in order. Each deictic word goes with at most one."""
    found = study[interaction]
    gestures = gestures_of(study.timeline(found.session), found)
    if not gestures:
        return []
    wanted = [plain_words(word) for word in deictic_words]
    # "That's" counts as "that".
    words = [w for w in study.words(interaction) if plain_words(_before_apostrophe(w)) in wanted]
    return list(map(TimedGesture, gestures, _paired(gestures, words)))


def _before_apostrophe(word: Word) -> str:
    return word.text.replace("’", "'").partition("'")[0]


def _paired(gestures: Sequence[Phases[int]], words: Sequence[Word]) -> list[Word | None]:
    """In spoken order if there are as many of each. Otherwise the nearest are paired first."""
    if len(gestures) == len(words):
        return list(words)

    def apart_ns(pair: tuple[int, Word]) -> int:
        gesture, word = gestures[pair[0]], pair[1]
        hold_ns = [ns for ns in (gesture.hold_start, gesture.hold_end) if ns is not None]
        times_ns = hold_ns or gesture.seen_times or [word.start_ns]
        return max(times_ns[0] - word.start_ns, word.start_ns - times_ns[-1], 0)

    paired: list[Word | None] = [None] * len(gestures)
    for index, word in sorted(product(range(len(gestures)), words), key=apart_ns):
        if paired[index] is None and word not in paired:
            paired[index] = word
    return paired
