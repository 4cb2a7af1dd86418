"""Finds the moments that two microphones both heard.

Outlines suggest where a passage lies in the other recording. The waveforms then confirm it, and
are followed from there in both directions. A match counts only if it lasts or explains much of
what was heard, so a jingle or a stock phrase in two unrelated recordings ties nothing.
"""

from dataclasses import dataclass
from itertools import count
from statistics import median
from typing import NamedTuple

import numpy as np

from deixis_keystroke_sync.correlation import (
    PASSAGE_S,
    REACH_S,
    RIVAL,
    WINDOW_S,
    Guess,
    guesses,
    peak,
)
from deixis_keystroke_sync.evidence import Floats
from deixis_keystroke_sync.soundtracks import OUTLINE_HZ, Soundtrack

SHORTEST_S = 5
HOP_S = 1.0
CLEAR = 3.7
"""A peak this high comes by chance in a few windows of a hundred, at no steady lag."""
TRAVEL_S = 0.01
"""Sound takes this long for 3.4 m, so the lag differs as much from one speaker to another."""
MAX_DRIFT = 5e-4
LEAST_SPAN_S = 8
LASTING_S = 40
LEAST_SHARE = 0.5
LIVELY = 0.3
"""The variance of an outline in clear speech. Anything louder counts for no more."""
MAX_MATCHES = 24


@dataclass(frozen=True)
class Match:
    """The windows that both recordings hold, over a stretch in which neither clock stepped."""

    own_s: Floats
    other_s: Floats
    heights: Floats

    def lag_at(self, own_s: float) -> float:
        return float(np.interp(own_s, self.own_s, self.other_s - self.own_s))


class _Range(NamedTuple):
    start_s: float
    end_s: float


def match(own: Soundtrack, other: Soundtrack) -> list[Match]:
    """In order of time. Empty if they have no sound in common, or it fits in several places."""
    found: list[Match] = []
    for guess in guesses(own, other):
        if len(found) < MAX_MATCHES and (start := _confirmed(own, other, guess, found)):
            found.append(_followed(own, other, *start))
    return _chosen(own, other, found, _Range(0, own.length_s), _Range(0, other.length_s))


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


def _chosen(
    own: Soundtrack, other: Soundtrack, found: list[Match], ours: _Range, theirs: _Range
) -> list[Match]:
    """The best match within these ranges, and those on either side of it, beyond a cut or step."""
    within = []
    for each in found:
        kept = (each.own_s > ours.start_s) & (each.own_s < ours.end_s)
        kept &= (each.other_s > theirs.start_s) & (each.other_s < theirs.end_s)
        part = Match(each.own_s[kept], each.other_s[kept], each.heights[kept])
        if kept.sum() >= 3 and _is_convincing(own, other, part, ours, theirs):
            within.append(part)
    if not within:
        return []
    best = max(within, key=lambda each: each.heights.sum())
    (own_start_s, own_end_s), (start_s, end_s) = best.own_s[[0, -1]], best.other_s[[0, -1]]
    for each in within:
        same = (each.own_s >= own_start_s) & (each.own_s <= own_end_s)
        elsewhere = abs(each.other_s[0] - each.own_s[0] - best.lag_at(each.own_s[0])) > REACH_S
        if elsewhere and each.heights[same].sum() > RIVAL * best.heights.sum():
            return []
    before = _Range(ours.start_s, own_start_s), _Range(theirs.start_s, start_s)
    after = _Range(own_end_s, ours.end_s), _Range(end_s, theirs.end_s)
    return [*_chosen(own, other, found, *before), best, *_chosen(own, other, found, *after)]


def _is_convincing(
    own: Soundtrack, other: Soundtrack, found: Match, ours: _Range, theirs: _Range
) -> bool:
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
    # A clip-on microphone and a distant one don't hear all the same things, so one side will do.
    return any(
        _liveliness(side, found.own_s + shift_s)
        > LEAST_SHARE * _liveliness(side, overlap_s + shift_s)
        for side, shift_s in ((own, 0), (other, lag_s))
    )


def _liveliness(recording: Soundtrack, positions_s: Floats) -> float:
    """How much happens in the seconds around these positions. Steady noise counts for little."""
    frames = ((positions_s[:, None] - HOP_S / 2) * OUTLINE_HZ).astype(int) + np.arange(OUTLINE_HZ)
    variances = np.square(recording.outline.take(frames, axis=1, mode="clip")).mean(axis=(0, 2))
    return float(np.square(variances.clip(0, LIVELY)).sum())
