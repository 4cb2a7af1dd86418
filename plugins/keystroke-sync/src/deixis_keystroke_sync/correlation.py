"""Cross-correlates two recordings: their outlines everywhere, and their waveforms at one place.

A lag is a position in the other recording less the same moment's position in this one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from deixis_keystroke_sync.evidence import Floats
from deixis_keystroke_sync.soundtracks import OUTLINE_HZ, RATE_HZ, Signal, Soundtrack

PASSAGE_S = 20
BLOCK_FRAMES = 4096
GUESSES = 3
RIVAL = 0.75
"""A second fit that is this good in comparison can't be ruled out."""
ECHO = 0.6
"""A peak that is lower than this beside the highest is an echo of that one."""

WINDOW = 8192
WINDOW_S = WINDOW / RATE_HZ
BAND = slice(WINDOW * 150 // RATE_HZ, WINDOW * 1850 // RATE_HZ)
REACH_S = 0.15
"""How far from the expected lag two waveforms are compared."""
DISTINCT_LAGS = 24
"""The direct sound and a few distinct echoes are this wide together."""
_TAPER = np.minimum(1, 4 * np.hanning(WINDOW)).astype(np.float32)
_REACH = round(REACH_S * RATE_HZ)
_SURROUNDINGS = 4 * _REACH
"""The lags that a peak is compared with. They reach beyond a room's reverberation."""
_LAGS_S = np.arange(-_REACH, _REACH + 1) / RATE_HZ


class Guess(NamedTuple):
    score: float
    start_s: float
    lag_s: float


class Peak(NamedTuple):
    lag_s: float
    height: float
    """In units of the correlation's usual level."""


def guesses(own: Soundtrack, other: Soundtrack) -> list[Guess]:
    """Where each passage of `own` may lie in `other`, the likeliest first.

    A passage is short enough for two clocks not to drift apart within it.
    """
    size = min(PASSAGE_S * OUTLINE_HZ, own.outline.shape[1])
    step = BLOCK_FRAMES - size
    padded = np.pad(other.outline, [(0, 0), (size, BLOCK_FRAMES)])
    blocks = np.fft.rfft(sliding_window_view(padded, BLOCK_FRAMES, axis=1)[:, ::step])
    count = size + other.outline.shape[1]
    sums = np.cumsum(np.square(padded).sum(axis=0), dtype=float)
    energies = (sums[size:] - sums[:-size])[:count]
    norms = np.sqrt(energies + energies.mean() / 4 + 1e-6)

    def found(start: int) -> Iterator[Guess]:
        passage = own.outline[:, start : start + size]
        spectrum = np.fft.rfft(passage, BLOCK_FRAMES).conj()
        products = np.fft.irfft(np.einsum("bkf,bf->kf", blocks, spectrum))
        scores = products[:, :step].ravel()[:count] / norms / (np.linalg.norm(passage) + 1e-3)
        least = RIVAL * scores.max()
        for _ in range(GUESSES):
            if scores[best := int(scores.argmax())] <= least:
                return
            yield Guess(scores[best], start / OUTLINE_HZ, (best - size - start) / OUTLINE_HZ)
            scores[max(best - OUTLINE_HZ // 3, 0) : best + OUTLINE_HZ // 3] = 0

    last = own.outline.shape[1] - size
    starts = {*range(0, last, size // 2), last}
    return sorted((guess for start in starts for guess in found(start)), reverse=True)


def peak(own: Signal, other: Signal, at_s: float, lag_s: float, within_s: float) -> Peak | None:
    """The best lag near `lag_s` for the window of `own` around `at_s`. None outside either."""
    if (heights := _correlation(own, other, at_s, lag_s)) is None:
        return None
    best = int(np.where(np.abs(_LAGS_S) <= within_s, heights, 0)[1:-1].argmax()) + 1
    before, top, after = heights[best - 1 : best + 2].tolist()
    if top <= max(before, after, ECHO * heights.max()):
        return Peak(lag_s, 0)
    between = (after - before) / (2 * (2 * top - before - after))
    return Peak(float(_LAGS_S[best]) + (round(lag_s * RATE_HZ) + between) / RATE_HZ, top)


def echo_s(own: Signal, other: Signal, own_s: Floats, other_s: Floats) -> float:
    """How far off the lags may be, because an echo fits these windows as well as they do."""
    windows = zip(own_s.tolist(), (other_s - own_s).tolist(), strict=True)
    found = [each for window in windows if (each := _correlation(own, other, *window)) is not None]
    heights = np.mean(found or [np.ones(len(_LAGS_S), np.float32)], axis=0)
    heights /= heights.max()
    # Where a room's reverberation drowns the direct sound, that need not be among the best peaks.
    is_drowned = np.count_nonzero(heights > 0.5) > DISTINCT_LAGS
    return float(np.abs(_LAGS_S[heights >= (ECHO if is_drowned else RIVAL)]).max())


def _correlation(own: Signal, other: Signal, at_s: float, lag_s: float) -> Signal | None:
    """At each of `_LAGS_S` around `lag_s`.

    Every frequency counts alike (GCC-PHAT), which keeps the direct sound apart from its echoes.
    It is the correlation's envelope, so a microphone's phase doesn't move its peak.
    """
    start, shift = round(at_s * RATE_HZ) - WINDOW // 2, round(lag_s * RATE_HZ)
    if not (0 <= start <= len(own) - WINDOW and 0 <= start + shift <= len(other) - WINDOW):
        return None
    ours = np.fft.rfft(own[start : start + WINDOW] * _TAPER)[BAND]
    theirs = np.fft.rfft(other[start + shift : start + shift + WINDOW] * _TAPER)[BAND]
    cross = theirs * ours.conj()
    envelope = np.abs(np.fft.ifft(cross / (np.abs(cross) + 1e-3), WINDOW))
    around = np.concatenate([envelope[-_SURROUNDINGS:], envelope[: _SURROUNDINGS + 1]])
    level = np.sqrt(np.square(around).mean()) + 1e-9
    heights: Signal = around[_SURROUNDINGS - _REACH : _SURROUNDINGS + _REACH + 1] / level
    return heights
