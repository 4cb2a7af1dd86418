"""Decides which piece of its clock's fit each item of a stream belongs to.

A raw time alone can't tell: after a step backward, the same times come twice. The items' order
can, together with the jump that the step left in them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deixis.sessions.clocks import Piece, Times
from deixis.sessions.streams import Stream

UNPLACED = -1
LONGEST_MISS_NS = 10e9
"""A greater miss costs no more, so that one absurd timestamp can't outweigh a stream."""


def place(stream: Stream, pieces: Sequence[Piece]) -> NDArray[np.int32]:
    """Each item's index into `pieces`; `UNPLACED` if its segment has no piece."""
    placed = np.full(len(stream), UNPLACED, np.int32)
    segments = stream.segments
    for segment in {piece.segment for piece in pieces}:
        own = [index for index, piece in enumerate(pieces) if piece.segment == segment]
        items = segments == segment
        if len(own) == 1:
            placed[items] = own[0]
        elif items.any():
            arrivals_ns = stream.arrivals_ns[items] if stream.has_arrival[items].all() else None
            counts = _shares(stream.times_ns[items], arrivals_ns, [pieces[index] for index in own])
            placed[items] = np.repeat(own, counts)
    return placed


def _shares(raw_ns: Times, arrivals_ns: Times | None, pieces: list[Piece]) -> Times:
    """How many successive items go to each piece, at the least total cost.

    An item costs as much as it would lie outside the time that its piece can have lasted, and a
    change of piece earns the part of the clock's step that the stream shows there.
    """
    pauses_ns = np.diff(raw_ns).astype(float)
    jumps_ns = np.pad(pauses_ns - (np.median(pauses_ns) if len(pauses_ns) else 0), 1)
    best = np.zeros(0)  # for each n, the least cost of giving n items to the pieces so far
    choices = []
    for index, piece in enumerate(pieces):
        earliest_ns = pieces[index - 1].end_ns if index else None
        latest_ns = pieces[index + 1].start_ns if index + 1 < len(pieces) else None
        times_ns = piece.to_session(raw_ns)
        misses_ns = np.abs(times_ns - np.clip(times_ns, earliest_ns, latest_ns))
        # Where nothing else decides, an item goes to the piece whose evidence is nearest.
        misses_ns += np.abs(times_ns - np.clip(times_ns, piece.start_ns, piece.end_ns)) // 10**6
        if arrivals_ns is not None:
            misses_ns += np.abs(arrivals_ns - times_ns) // 1000  # late items only break ties
        cost = np.concatenate([[0], np.cumsum(np.minimum(misses_ns, LONGEST_MISS_NS))])
        if index == 0:
            best = cost
            continue
        step_ns = piece.step_from(pieces[index - 1])
        shown_ns = np.clip(np.sign(step_ns) * jumps_ns, 0, abs(step_ns))
        changing = best - cost - np.minimum(shown_ns, LONGEST_MISS_NS)
        cheapest = np.minimum.accumulate(changing)
        choices.append(np.flatnonzero(changing == cheapest))
        best = cheapest + cost
    ends = [len(raw_ns)]
    for candidates in reversed(choices):
        ends.append(candidates[np.searchsorted(candidates, ends[-1], "right") - 1])
    return np.diff([0, *reversed(ends)])
