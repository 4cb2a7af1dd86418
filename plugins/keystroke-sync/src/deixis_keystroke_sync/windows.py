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
LEAST_JUMP_NS = 10e6
"""A step is believed at once if it is a leap, or a jump in the raw times that the offsets repeat.
Any other must last for `LASTING` windows."""
LASTING = 3
USUAL_JITTER_NS = 30e6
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
        self._jitter_ns = _jitter_ns(upper_ns)
        self._leaps = np.abs(evidence.jumps_ns) > LEAP_NS
        self._jumps = self._repeated_jumps(at_ns, upper_ns)
        self.trend = _trend(at_ns, upper_ns, np.cumsum(self._jumps))
        upper_ns -= self.trend * at_ns
        self.edges = _edges(at_ns, np.flatnonzero(self._leaps | self._jumps))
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

    def slack_ns(self, count: int) -> float:
        """How much slower than the quickest possible the quickest of so many items may be."""
        return self._jitter_ns * min(4 / count, 1)

    def between_steps(self) -> list[Run]:
        """The windows of each stretch without a step. Those that agree with none are left out."""
        jumped = self._jumps[self.edges[1:-1]]
        changes_ns = np.abs(np.diff(self.levels_ns))
        usual_ns = np.median(changes_ns[~jumped]) if not jumped.all() else 0
        noise_ns = np.clip(6 * usual_ns, *NOISE_RANGE_NS)
        if len(changes_ns) < RECENT:  # so few windows can agree by chance
            noise_ns = max(noise_ns, self.slack_ns(int(np.median(np.diff(self.edges)))))
        everything = np.arange(len(self.levels_ns))
        stretches: list[Run] = []
        for run in np.split(everything, np.flatnonzero((changes_ns > noise_ns) | jumped) + 1):
            # Round trips prove a step even in a take's first or last seconds.
            is_proof = not self.one_sided and (run[0] == 0 or run[-1] == everything[-1])
            if len(run) < LASTING and not is_proof and not self._borders_a_leap(run):
                continue
            # Joining two may undo the step before them: a backlog was taken for lost samples.
            while stretches and not self._is_step(stretches[-1], run, noise_ns):
                run = np.concatenate([stretches.pop(), run])
            stretches.append(run)
        return stretches or [everything]

    def _repeated_jumps(self, at_ns: Floats, upper_ns: Floats) -> NDArray[np.bool_]:
        """Where the offset moves by as much as the raw time jumps. Lost items move only the one,
        and a change of delay only the other."""
        jumps_ns, side_ns = self.evidence.jumps_ns, LASTING * WINDOW_NS
        # Round trips come when the host sends them, and so the raw times between them vary.
        least_ns = max(LEAST_JUMP_NS, 4 * float(np.median(np.abs(jumps_ns))))
        candidates = np.flatnonzero(np.abs(jumps_ns) > least_ns)
        starts, ends = (at_ns.searchsorted(at_ns[candidates] + ns) for ns in (-side_ns, side_ns))
        found = []
        for start, index, end in zip(starts, candidates, ends, strict=True):
            before_ns, after_ns = upper_ns[min(start, index - 1) : index], upper_ns[index:end]
            moved_ns, jump_ns = before_ns.min() - after_ns.min(), jumps_ns[index]
            slack_ns = self.slack_ns(len(before_ns if moved_ns > 0 else after_ns))
            unseen_ns = abs(before_ns[-1] - after_ns[0] - moved_ns)
            is_sudden = unseen_ns < abs(moved_ns) / 2 + self._jitter_ns
            # Items that were lost at the same moment make the jump a little more positive.
            is_as_large = 0.5 < moved_ns / jump_ns < (1.5 if jump_ns > 0 else 3)
            if is_sudden and is_as_large and abs(moved_ns) > max(slack_ns / 2, LEAST_JUMP_NS):
                found.append((unseen_ns + abs(moved_ns - jump_ns), index, start, end))
        repeated = np.zeros(len(at_ns), bool)
        for _, index, start, end in sorted(found):  # each of a clock's streams shows its step
            repeated[index] = not repeated[start:end].any()
        return repeated

    def _borders_a_leap(self, run: Run) -> bool:
        sides = [side for side in (run[0], run[-1] + 1) if 0 < side < len(self.levels_ns)]
        return any(
            self._jumps[self.edges[side]]
            or (
                self._leaps[self.edges[side]]
                and abs(self.levels_ns[side] - self.levels_ns[side - 1]) > LEAP_NS
            )
            for side in sides
        )

    def _is_step(self, before: Run, after: Run, noise_ns: float) -> bool:
        if self._jumps[self.edges[before[-1] + 1] : self.edges[after[0]] + 1].any():
            return True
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


def _edges(at_ns: Floats, cuts: Run) -> Run:
    """Windows of equal length between the cuts, so that none is a sliver with one late item."""
    edges = [np.array([len(at_ns)])]
    for start, end in pairwise([0, *cuts, len(at_ns)]):
        since_ns = at_ns[start:end] - at_ns[start]
        count = max(round(since_ns[-1] / WINDOW_NS), 1)
        numbers = since_ns * count // (since_ns[-1] + 1)
        edges.append(start + np.flatnonzero(np.diff(numbers, prepend=-1)))
    return np.unique(np.concatenate(edges))


def _jitter_ns(upper_ns: Floats) -> float:
    """The range of most delays. A few observations don't show it."""
    if len(upper_ns) < 8:
        return USUAL_JITTER_NS
    return 3.5 * float(np.median(np.abs(np.diff(upper_ns))))


def _trend(at_ns: Floats, offsets_ns: Floats, jumps_so_far: NDArray[np.intp]) -> float:
    """The median slope over a short lag, which few steps fall into."""
    lag = int(np.clip(np.searchsorted(at_ns, TREND_LAG_NS), 1, max(len(at_ns) // 4, 1)))
    spans_ns, rises_ns = at_ns[lag:] - at_ns[:-lag], offsets_ns[lag:] - offsets_ns[:-lag]
    usable = (spans_ns > 0) & (jumps_so_far[lag:] == jumps_so_far[:-lag])
    if at_ns[-1] < LASTING * WINDOW_NS or not usable.any():
        return 0.0
    return float(np.median(rises_ns[usable] / spans_ns[usable]))
