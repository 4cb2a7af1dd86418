"""Checks a topic's stamps against when its messages arrived, and mends those that stick or jump.

A message's delay is its arrival less its stamp. It is large if the two clocks differ, and a busy
recorder raises it for a while. Only a fault in the stamps makes it leap while they do too.
"""

from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.int64]

LEAST_JUMP_NS = 250_000_000
PERIODS, REORDERED_PERIODS = 2.5, 8
"""How far a stamp may be from the one before. Video may send its frames out of order."""
UNCHECKED_JUMP_NS = 3600 * 10**9
"""Where arrivals say nothing, a shorter step forward is taken for a pause."""
SAME_PACE = 1.25
SAME_CLOCK_NS = 10**9
NEIGHBOURS = 200
"""The least delay of this many messages is the usual one, even if the recorder stalled."""


class Mended(NamedTuple):
    stamps_ns: Times
    """All 0 if the topic has no stamps that can be used."""
    stuck: int
    jumped: int
    """How many messages had each fault."""


def mend(stamps_ns: Times, received_ns: Times, may_reorder: bool = False) -> Mended:
    """A stamp of 0 is a missing one. Messages with a faulty stamp are timed by their arrival."""
    is_stamped = stamps_ns != 0
    is_fresh = is_stamped & (stamps_ns != np.append(0, stamps_ns[:-1]))
    stuck, fresh = int(np.sum(is_stamped & ~is_fresh)), np.flatnonzero(is_fresh)
    if stuck > len(fresh) or (stuck and len(fresh) == 1):
        return Mended(0 * stamps_ns, stuck + len(fresh), 0)
    if len(np.unique(stamps_ns[fresh])) < 2:
        return Mended(stamps_ns, 0, 0)
    kept_ns = stamps_ns[fresh]
    period_ns = round(median(np.diff(np.unique(kept_ns)).tolist()))
    slack_ns = max(
        LEAST_JUMP_NS, round(period_ns * (REORDERED_PERIODS if may_reorder else PERIODS))
    )
    ahead_ns = slack_ns
    if len(fresh) > 2 and not _keep_pace(kept_ns, received_ns[fresh], slack_ns):
        # The bag was converted, or its stamps are a simulator's.
        received_ns = received_ns[0] + period_ns * np.arange(len(stamps_ns))
        ahead_ns = UNCHECKED_JUMP_NS
    shifts_ns = _shifts_ns(kept_ns, received_ns[fresh], slack_ns, ahead_ns)
    delays_ns = received_ns[fresh] - (kept_ns + shifts_ns)
    latest = np.maximum(np.cumsum(is_fresh) - 1, 0)
    return Mended(received_ns - delays_ns[latest], stuck, int(np.count_nonzero(shifts_ns)))


def _keep_pace(stamps_ns: Times, received_ns: Times, slack_ns: int) -> bool:
    """Whether the messages arrived about as fast as their stamps rose."""
    steps_ns = np.diff(stamps_ns)
    is_usual = np.abs(steps_ns) <= slack_ns
    stamped_ns, waited_ns = steps_ns[is_usual].sum(), np.diff(received_ns)[is_usual].sum()
    return bool(stamped_ns / SAME_PACE <= waited_ns <= stamped_ns * SAME_PACE)


def _shifts_ns(stamps_ns: Times, received_ns: Times, slack_ns: int, ahead_ns: int) -> Times:
    """What to add to each stamp, so that all are on the clock of one run between two jumps."""
    delays_ns, steps_ns = received_ns - stamps_ns, np.diff(stamps_ns)
    starts = [0]
    for index in (np.flatnonzero((steps_ns < 0) | (steps_ns > slack_ns)) + 1).tolist():
        usual_ns = delays_ns[max(starts[-1], index - NEIGHBOURS) : index].min()
        went_back = steps_ns[index - 1] < 0 and delays_ns[index] > delays_ns[index - 1] + slack_ns
        gained_ns = steps_ns[index - 1] * (1 - 1 / SAME_PACE)  # at most, by a faster clock
        if went_back or delays_ns[index] < usual_ns - ahead_ns - max(gained_ns, 0):
            starts.append(index)
    runs = [delays_ns[start:end] for start, end in pairwise([*starts, len(delays_ns)])]
    shifts_ns = [0]
    for before, after in pairwise(runs):
        shift_ns = shifts_ns[-1] + int(after[:NEIGHBOURS].min() - before[-NEIGHBOURS:].min())
        # After a few bad stamps, the clock is back on a line that it was on before.
        nearest_ns = min(shifts_ns[-NEIGHBOURS:], key=lambda known_ns: abs(known_ns - shift_ns))
        shifts_ns.append(nearest_ns if abs(nearest_ns - shift_ns) <= slack_ns else shift_ns)
    each_ns = np.repeat(shifts_ns, [len(run) for run in runs])
    return np.asarray(each_ns - _trusted_ns(each_ns, delays_ns))


def _trusted_ns(shifts_ns: Times, delays_ns: Times) -> int:
    """The shift of the stamps that stay: those on the recorder's own clock, or else the earliest
    that are many. Topics whose clock stepped together then make the same choice."""
    own_ns = shifts_ns[np.abs(delays_ns) < SAME_CLOCK_NS]
    values_ns, firsts, counts = np.unique(
        own_ns if len(own_ns) else shifts_ns, return_index=True, return_counts=True
    )
    is_many = 4 * counts >= counts.max()
    return int(values_ns[is_many][firsts[is_many].argmin()])
