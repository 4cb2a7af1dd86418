"""Boils evidence down to the tightest bounds in each couple of seconds, and finds the steps."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from deixis_keystroke_sync.evidence import Evidence, Floats

Run = NDArray[np.intp]
"""The indices of some windows, in order."""

WINDOW_NS = 2e9
TREND_LAG_NS = 10e9
LEAP_NS = 1e9
"""A step this great is believed at once. A smaller one must last for `LASTING` windows."""
LASTING = 3
NOISE_RANGE_NS = (2e6, 200e6)
"""The least and the most that a difference between two windows is put down to noise."""
RECENT = 15


class Windows:
    """Times and offsets count from the first observation's, and have a rough `trend` taken out."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.one_sided = evidence.lower_ns is None
        self.zero_ns, self.zero_offset_ns = int(evidence.at_ns[0]), int(evidence.upper_ns[0])
        at_ns = (evidence.at_ns - self.zero_ns).astype(float)
        upper_ns = (evidence.upper_ns - self.zero_offset_ns).astype(float)
        self.trend = _trend(at_ns, upper_ns)
        upper_ns -= self.trend * at_ns
        self._leaps = np.abs(evidence.jumps_ns) > LEAP_NS
        opens = (np.diff(at_ns // WINDOW_NS, prepend=-np.inf) != 0) | self._leaps
        self.edges = np.append(np.flatnonzero(opens), len(at_ns))
        """Window `w` holds the observations from `edges[w]` up to `edges[w + 1]`."""

        least = self._least(upper_ns)
        self.upper = self.lower = np.array([at_ns[least], upper_ns[least]])
        """(2, windows): the time and the value of each window's tightest bound."""
        if evidence.lower_ns is not None:
            lower_ns = upper_ns - (evidence.upper_ns - evidence.lower_ns)
            greatest = self._least(-lower_ns)
            self.lower = np.array([at_ns[greatest], lower_ns[greatest]])
        self.at_ns, self.levels_ns = (self.upper + self.lower) / 2
        self.excess_ns = upper_ns - np.repeat(self.upper[1], np.diff(self.edges))
        """How much later each observation came than the quickest of its window."""

    def between_steps(self) -> list[Run]:
        """The windows of each stretch without a step. Those that agree with none are left out."""
        changes_ns = np.abs(np.diff(self.levels_ns))
        noise_ns = np.clip(6 * np.median(changes_ns) if len(changes_ns) else 0, *NOISE_RANGE_NS)
        everything = np.arange(len(self.levels_ns))
        stretches: list[Run] = []
        for run in np.split(everything, np.flatnonzero(changes_ns > noise_ns) + 1):
            if len(run) < LASTING and not self._borders_a_leap(run):
                continue
            # Joining two may undo the step before them: a backlog was taken for lost samples.
            while stretches and not self._is_step(stretches[-1], run, noise_ns):
                run = np.concatenate([stretches.pop(), run])
            stretches.append(run)
        return stretches or [everything]

    def _borders_a_leap(self, run: Run) -> bool:
        sides = [side for side in (run[0], run[-1] + 1) if 0 < side < len(self.levels_ns)]
        return any(
            self._leaps[self.edges[side]]
            and abs(self.levels_ns[side] - self.levels_ns[side - 1]) > LEAP_NS
            for side in sides
        )

    def _is_step(self, before: Run, after: Run, noise_ns: float) -> bool:
        level = np.min if self.one_sided else np.median
        forward_ns = level(self.levels_ns[before[-RECENT:]]) - level(self.levels_ns[after[:RECENT]])
        # A leap may cut off a round trip or two, which are no surer than they were quick.
        for run in (before, after):
            if len(run) < LASTING and not self.one_sided:
                noise_ns += np.min(self.upper[1, run] - self.lower[1, run]) / 2
        if abs(forward_ns) <= noise_ns:
            return False
        if not self.one_sided or (forward_ns < 0 and self.evidence.counts_samples):
            return True
        # Arrivals also shift when their delay does. Only a step leaves a jump in the raw times.
        jumps_ns = self.evidence.jumps_ns[self.edges[before[-1]] : self.edges[after[0] + 1]]
        return bool(np.any(np.sign(forward_ns) * jumps_ns > abs(forward_ns) / 2))

    def _least(self, values: Floats) -> NDArray[np.intp]:
        return np.array([start + values[start:end].argmin() for start, end in pairwise(self.edges)])


def _trend(at_ns: Floats, offsets_ns: Floats) -> float:
    """The median slope over a short lag, which few steps fall into."""
    lag = int(np.clip(np.searchsorted(at_ns, TREND_LAG_NS), 1, max(len(at_ns) // 4, 1)))
    spans_ns = at_ns[lag:] - at_ns[:-lag]
    rises_ns = (offsets_ns[lag:] - offsets_ns[:-lag])[spans_ns > 0]
    if at_ns[-1] < LASTING * WINDOW_NS or not len(rises_ns):
        return 0.0
    return float(np.median(rises_ns / spans_ns[spans_ns > 0]))
