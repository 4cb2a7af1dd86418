"""Measures the sound that two recordings should share if some matches are true, and don't."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from deixis_keystroke_sync.evidence import Floats
from deixis_keystroke_sync.shared_sound import CLEAR, HOP_S, Match
from deixis_keystroke_sync.soundtracks import OUTLINE_HZ, Soundtrack

LIVELY = 0.3
"""The variance of an outline in clear speech. Anything louder counts for no more."""
FAINT = 2 * CLEAR
"""A match with peaks as low as this misses many windows that both recordings do hold."""
STRAY_S = 1
"""A cough beside one microphone."""


class Unexplained(NamedTuple):
    """In seconds of sound that is as lively as that which the matches explain."""

    shared_s: float
    is_faint: bool
    around_in_one_s: float
    around_in_both_s: float
    """Before the first match and after the last, while both were recording."""
    between_in_both_s: float

    @classmethod
    def by(cls, matches: list[Match], own: Soundtrack, other: Soundtrack) -> Self:
        sides = _Side(own, [m.own_s for m in matches]), _Side(other, [m.other_s for m in matches])
        lead_s = min(side.windows_s[0] for side in sides)
        tail_s = min(side.recording.length_s - side.windows_s[-1] for side in sides)
        around_s = [side.around_s(lead_s, tail_s) for side in sides]
        heights = np.concatenate([each.heights for each in matches])
        return cls(
            len(np.unique(sides[0].windows_s // HOP_S)) * HOP_S,
            bool(np.median(heights) < FAINT),
            max(around_s),
            min(around_s),
            min(side.between_s() for side in sides),
        )

    @property
    def in_both_s(self) -> float:
        return self.around_in_both_s + self.between_in_both_s

    @property
    def is_too_much(self) -> bool:
        """A clip-on microphone and a distant one don't hear all the same things, and a cut takes
        sound from one. So what only one recording has counts for less. What lies around the
        matches counts for most, because a prompt is one stretch of sound."""
        if self.around_in_one_s > 3 * STRAY_S + 0.15 * self.shared_s:
            return True
        if self.is_faint:
            return self.in_both_s > 0.4 * self.shared_s
        allowed_s = max(STRAY_S, 0.05 * self.shared_s)
        return self.around_in_both_s > allowed_s or self.between_in_both_s > 4 * allowed_s


class _Side:
    """One recording, and the middles of its windows that matched."""

    def __init__(self, recording: Soundtrack, windows_s: list[Floats]) -> None:
        self.recording, self.windows_s = recording, np.unique(np.concatenate(windows_s).round(1))
        self._usual = liveliness(recording, self.windows_s).mean() + 1e-9

    def around_s(self, lead_s: float, tail_s: float) -> float:
        first_s, last_s = self.windows_s[[0, -1]]
        return self._sound_s(first_s - lead_s, first_s) + self._sound_s(last_s, last_s + tail_s)

    def between_s(self) -> float:
        gaps_s = pairwise(self.windows_s.tolist())
        return sum(self._sound_s(start, end) for start, end in gaps_s if end - start > 2 * HOP_S)

    def _sound_s(self, start_s: float, end_s: float) -> float:
        """Without the second at each end, which a window or the recording's edge takes."""
        positions_s = np.arange(start_s + 1.5 * HOP_S, end_s - 1.25 * HOP_S, HOP_S)
        shares = liveliness(self.recording, positions_s) / self._usual
        return float(shares.clip(0, 1).sum() * HOP_S)


def liveliness(recording: Soundtrack, positions_s: Floats) -> Floats:
    """How much happens in the second around each position. Steady noise counts for little."""
    frames = ((positions_s[:, None] - HOP_S / 2) * OUTLINE_HZ).astype(int) + np.arange(OUTLINE_HZ)
    variances = np.square(recording.outline.take(frames, axis=1, mode="clip")).mean(axis=(0, 2))
    return np.asarray(variances.clip(0, LIVELY) ** 2, float)
