"""Finds the moments that two microphones both heard.

Outlines suggest where a passage lies in the other recording. The waveforms then confirm it, and
are followed from there in both directions. Whether a match is the true one is for `alignment` to
say.
"""

from dataclasses import dataclass
from itertools import count
from statistics import median

import numpy as np

from deixis_keystroke_sync.correlation import (
    PASSAGE_S,
    REACH_S,
    WINDOW_S,
    Guess,
    guesses,
    peak,
)
from deixis_keystroke_sync.evidence import Floats
from deixis_keystroke_sync.soundtracks import Soundtrack

SHORTEST_S = 5
HOP_S = 1.0
CLEAR = 3.7
"""A peak this high comes by chance in a few windows of a hundred, at no steady lag."""
TRAVEL_S = 0.01
"""Sound takes this long for 3.4 m, so the lag differs as much from one speaker to another."""
MAX_DRIFT = 5e-4
MAX_MATCHES = 24


@dataclass(frozen=True)
class Match:
    """The windows that both recordings hold, over a stretch in which neither clock stepped."""

    own_s: Floats
    other_s: Floats
    heights: Floats

    def lag_at(self, own_s: float) -> float:
        return float(np.interp(own_s, self.own_s, self.other_s - self.own_s))


def matches(own: Soundtrack, other: Soundtrack) -> list[Match]:
    """One for each lag at which some of their sound fits."""
    found: list[Match] = []
    for guess in guesses(own, other):
        if len(found) < MAX_MATCHES and (start := _confirmed(own, other, guess, found)):
            found.append(_followed(own, other, *start))
    return found


def _confirmed(
    own: Soundtrack, other: Soundtrack, guess: Guess, found: list[Match]
) -> tuple[float, float] | None:
    """A position and its exact lag, if the waveforms agree there and no match has it yet."""
    start_s, end_s = guess.start_s, guess.start_s + PASSAGE_S
    for each in found:
        held = np.count_nonzero((each.own_s >= start_s) & (each.own_s <= end_s))
        if held > PASSAGE_S / HOP_S / 2 and abs(each.lag_at(start_s) - guess.lag_s) < REACH_S:
            return None
    clear = [
        (at_s, *top)
        for at_s in np.arange(start_s + WINDOW_S / 2, end_s, WINDOW_S).tolist()
        if (top := peak(own.waveform, other.waveform, at_s, guess.lag_s, REACH_S))
        and top.height > CLEAR
    ]
    if len(clear) < 2:
        return None
    at_s, lags_s, heights = np.transpose(clear)
    agree = np.abs(lags_s - lags_s[:, None]) <= 1e-3 + MAX_DRIFT * np.abs(at_s - at_s[:, None])
    best = (agree @ heights).argmax()
    is_new = all(
        abs(each.lag_at(at_s[best]) - lags_s[best]) > TRAVEL_S
        or np.abs(each.own_s - at_s[best]).min() > PASSAGE_S
        for each in found
    )
    return (at_s[best], lags_s[best]) if agree[best].sum() >= 2 and is_new else None


def _followed(own: Soundtrack, other: Soundtrack, start_s: float, start_lag_s: float) -> Match:
    windows = []
    for step_s in (-HOP_S, HOP_S):
        last_s, lags_s = start_s, [start_lag_s] * 2
        for at_s in count(start_s + min(step_s, 0), step_s):
            within_s = TRAVEL_S + MAX_DRIFT * abs(at_s - last_s)
            top = peak(own.waveform, other.waveform, at_s, median(lags_s[-3:]), within_s)
            if top is None or within_s > REACH_S:
                break
            if top.height > CLEAR:
                windows.append((at_s, at_s + top.lag_s, top.height))
                lags_s.append(top.lag_s)
                last_s = at_s if abs(lags_s[-1] - lags_s[-2]) < TRAVEL_S else last_s
    own_s, other_s, heights = np.reshape(sorted(windows), (-1, 3)).T
    # A peak that came by chance, or from a click in each, agrees with neither neighbour.
    steady = np.abs(np.diff(other_s - own_s)) <= 1e-3 + MAX_DRIFT * np.diff(own_s).clip(0, 4)
    kept = np.pad(steady, (0, 1)) | np.pad(steady, (1, 0))
    if not kept.any():
        return Match(np.array([start_s]), np.array([start_s + start_lag_s]), np.zeros(1))
    return Match(own_s[kept], other_s[kept], heights[kept])
