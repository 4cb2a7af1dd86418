"""Chooses how two recordings line up, among the lags at which some of their sound fits.

Sound that is played again, such as a prompt or music, fits at a wrong lag as well as at the right
one. So a match is checked against all else that the recordings should then share. Where two lags
pass that check, neither is taken.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deixis_keystroke_sync.correlation import REACH_S
from deixis_keystroke_sync.evidence import Floats
from deixis_keystroke_sync.shared_sound import HOP_S, Match, matches
from deixis_keystroke_sync.soundtracks import Soundtrack
from deixis_keystroke_sync.unexplained import STRAY_S, Unexplained, liveliness

LEAST_SPAN_S = 8
LASTING_S = 40
LEAST_SHARE = 0.5
SHORTEST_PROMPT_S, LONGEST_PROMPT_S = 10, 45
LEAST_OWN_S = 4
"""A match needs this much sound that fits at no other lag."""
DECISIVE_S = 90
"""With this much such sound, it beats one that has only sound which repeats."""
LONGEST_REPEAT_S = 300
"""A match this long is no prompt, whatever one microphone heard after it was carried away."""


class Alignment(NamedTuple):
    matches: list[Match]
    """In order of time, with a cut or a step between each two. Empty if none can be trusted."""
    rivals: tuple[Match, ...] = ()
    """The two best, if more than one lag fits."""


class _Range(NamedTuple):
    start_s: float
    end_s: float


class _Candidate(NamedTuple):
    seed: Match
    chain: list[Match]
    """The seed, and the matches that continue it beyond cuts."""
    unexplained: Unexplained


def align(own: Soundtrack, other: Soundtrack) -> Alignment:
    found = matches(own, other)
    candidates = list(_Pair(own, other).candidates(found))
    fitting = [each for each in candidates if not each.unexplained.is_too_much]
    fitting = fitting or [c for c in candidates if len(c.seed.own_s) * HOP_S >= LONGEST_REPEAT_S]
    if not fitting:
        return Alignment([])
    best, *others = fitting
    elsewhere = [each for each in found if not _is_part(each, best.chain)]
    unique_s = _unique_s(best.chain, elsewhere)
    for rival in (each.seed for each in others if not _is_part(each.seed, best.chain)):
        if unique_s < DECISIVE_S or _unique_s([rival], best.chain) >= DECISIVE_S:
            return Alignment([], (best.seed, rival))
    if elsewhere and unique_s < DECISIVE_S:
        is_weak = _overlap_is_brief(own, other, best.seed) or best.unexplained.in_both_s > STRAY_S
        if (
            unique_s < LEAST_OWN_S
            or (is_weak and any(map(_is_like_a_prompt, elsewhere)))
            or any(_is_clearer(each, best.seed) for each in elsewhere)
        ):
            return Alignment([], (best.seed, max(elsewhere, key=lambda each: each.heights.sum())))
    return Alignment(best.chain)


def _overlap_is_brief(own: Soundtrack, other: Soundtrack, match: Match) -> bool:
    """Recordings that overlap only at their ends have nothing else to check a prompt against."""
    lag_s = match.lag_at(0)
    overlap_s = min(own.length_s, other.length_s - lag_s) - max(0, -lag_s)
    return overlap_s < min(LONGEST_PROMPT_S, own.length_s / 2, other.length_s / 2)


def _is_clearer(match: Match, seed: Match) -> bool:
    """Whether it fits far better, however short it is. The seed then has only music to go by."""
    is_higher = np.median(match.heights) > 2 * np.quantile(seed.heights, 0.75)
    return bool(is_higher and len(match.heights) >= 3)


def _is_like_a_prompt(match: Match) -> bool:
    """Whether it holds a long stretch with hardly a gap."""
    count = round(SHORTEST_PROMPT_S / HOP_S)
    return bool(np.any(match.own_s[count:] - match.own_s[:-count] < 1.3 * SHORTEST_PROMPT_S))


def _is_part(match: Match, chain: list[Match]) -> bool:
    """Whether it has the lag of one of these, but for an echo or another speaker's distance."""
    at_s = float(np.median(match.own_s))
    return any(abs(match.lag_at(at_s) - each.lag_at(at_s)) <= REACH_S for each in chain)


def _unique_s(chain: list[Match], others: list[Match]) -> float:
    """For how long these hold sound that the others don't, in either recording."""
    own_s = np.concatenate([each.own_s for each in chain])
    other_s = np.concatenate([each.other_s for each in chain])
    is_taken = np.zeros(len(own_s), bool)
    for each in others:
        is_taken |= _is_near(own_s, each.own_s) | _is_near(other_s, each.other_s)
    return np.count_nonzero(~is_taken) * HOP_S


def _is_near(positions_s: Floats, windows_s: Floats) -> NDArray[np.bool_]:
    """Whether each position lies in one of these windows, which are in order."""
    first = np.searchsorted(windows_s, positions_s - HOP_S)
    return first < np.searchsorted(windows_s, positions_s + HOP_S)


@dataclass(frozen=True)
class _Pair:
    own: Soundtrack
    other: Soundtrack

    def candidates(self, found: list[Match]) -> Iterator[_Candidate]:
        """The strongest first."""
        whole = _Range(0, self.own.length_s), _Range(0, self.other.length_s)
        for seed in self._convincing(found, *whole):
            chain = self._chain(seed, found, *whole)
            # A speaker at the other end of the room has a match of their own.
            nearby = [each for each in found if _is_part(each, chain)]
            yield _Candidate(seed, chain, Unexplained.by([*chain, *nearby], self.own, self.other))

    def _convincing(self, found: list[Match], ours: _Range, theirs: _Range) -> list[Match]:
        """Their parts within these ranges, the strongest first. A part counts only if it lasts or
        explains much of what was heard, which a jingle or a stock phrase doesn't."""
        parts = []
        for each in found:
            kept = (each.own_s > ours.start_s) & (each.own_s < ours.end_s)
            kept &= (each.other_s > theirs.start_s) & (each.other_s < theirs.end_s)
            part = Match(each.own_s[kept], each.other_s[kept], each.heights[kept])
            if kept.sum() >= 3 and self._is_convincing(part, ours, theirs):
                parts.append(part)
        return sorted(parts, key=lambda each: -each.heights.sum())

    def _chain(self, seed: Match, found: list[Match], ours: _Range, theirs: _Range) -> list[Match]:
        """The seed, and the best matches on either side of it, beyond a cut or a step."""

        def within(*ranges: _Range) -> list[Match]:
            parts = self._convincing(found, *ranges)
            return self._chain(parts[0], found, *ranges) if parts else []

        before = within(
            _Range(ours.start_s, seed.own_s[0]), _Range(theirs.start_s, seed.other_s[0])
        )
        after = within(_Range(seed.own_s[-1], ours.end_s), _Range(seed.other_s[-1], theirs.end_s))
        return [*before, seed, *after]

    def _is_convincing(self, found: Match, ours: _Range, theirs: _Range) -> bool:
        if len(found.own_s) * HOP_S >= LASTING_S:
            return True
        shorter_s = min(ours.end_s - ours.start_s, theirs.end_s - theirs.start_s)
        # Faint peaks that came by chance must not stretch one shared phrase into a long match.
        strong_s = found.own_s[found.heights >= np.median(found.heights) / 2]
        if np.ptp(strong_s) < min(LEAST_SPAN_S, shorter_s / 2 - HOP_S):
            return False
        lag_s = found.lag_at(found.own_s[0])
        start_s, end_s = (
            max(ours.start_s, theirs.start_s - lag_s),
            min(ours.end_s, theirs.end_s - lag_s),
        )
        overlap_s = np.arange(start_s + HOP_S, end_s - HOP_S / 2, HOP_S)
        # A clip-on microphone and a distant one hear different things, so one side will do.
        return any(
            liveliness(side, found.own_s + shift_s).sum()
            > LEAST_SHARE * liveliness(side, overlap_s + shift_s).sum()
            for side, shift_s in ((self.own, 0), (self.other, lag_s))
        )
