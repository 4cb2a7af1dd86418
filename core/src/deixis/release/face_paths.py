"""Covers a face in the frames in which it wasn't searched for, or wasn't found."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from deixis.samples import Box

HOLD_NS = 400_000_000
"""A face stays covered for this long before it is first found, and after it is lost."""
MARGIN = 0.25
"""Added on each side of a face, as a share of its size, for the hair and ears."""
BEND = 0.25
"""How far a face may stray from the straight way between two frames, as a share of its length."""
LONGEST_LEAP = 4
"""In widths of a face. One that is found again within this is covered all along the way."""


def spaced(times_ns: Sequence[int], apart_ns: int) -> list[int]:
    """The positions of frames that are at least this far apart, and of the last frame."""
    chosen = [0]
    for position in range(1, len(times_ns)):
        is_due = abs(times_ns[position] - times_ns[chosen[-1]]) >= apart_ns
        if is_due or position == len(times_ns) - 1:
            chosen.append(position)
    return chosen


def filled_in(found: Iterable[list[Box]], positions: Sequence[int]) -> Iterator[list[Box]]:
    """The faces in every frame, from those in the frames at these positions."""
    before: list[Box] = []
    next_position = 0
    for position, faces in zip(positions, found, strict=True):
        if position > next_position:
            yield from [_ways_between(before, faces)] * (position - next_position)
        yield faces
        before, next_position = faces, position + 1


def _ways_between(before: Sequence[Box], after: Sequence[Box]) -> list[Box]:
    """Each face of either frame, with its way to the nearest face of the other."""
    ways = []
    for faces, others in ((before, after), (after, before)):
        for face in faces:
            reachable = [other for other in others if _may_reach(face, other)]
            nearest = min(reachable, key=lambda other: math.dist(face, other), default=face)
            x1, y1, x2, y2 = _way(face, nearest)
            bend_px = BEND * math.dist(face[:2], nearest[:2])
            ways.append(Box(x1 - bend_px, y1 - bend_px, x2 + bend_px, y2 + bend_px))
    return list(dict.fromkeys(ways))


def _may_reach(face: Box, other: Box) -> bool:
    return math.dist(face[:2], other[:2]) < LONGEST_LEAP * (face.x2 - face.x1)


def _way(one: Box, other: Box) -> Box:
    return Box(*map(min, one[:2], other[:2]), *map(max, one[2:], other[2:]))


def widened(box: Box) -> Box:
    x, y = MARGIN * (box.x2 - box.x1), MARGIN * (box.y2 - box.y1)
    return Box(box.x1 - x, box.y1 - y, box.x2 + x, box.y2 + y)


def bridged(found: Iterable[Sequence[Box]], times_ns: Sequence[int]) -> Iterator[list[Box]]:
    """Each frame's faces, and the places of those that nearby frames have and it lacks.

    It reads no further ahead in `found` than a face is held.
    """
    unread = iter(found)
    read: list[Sequence[Box]] = []
    lost = _Lost()
    for index, now_ns in enumerate(times_ns):
        end = min(bisect_left(times_ns, now_ns + HOLD_NS) + 2, len(times_ns))
        # The last frame's turn reads to the very end, so that a search can finish.
        read += islice(unread, max(end - len(read), 0)) if end < len(times_ns) else unread
        earlier, coming = lost.in_next(read[index], now_ns), _Lost()
        for ahead in reversed(range(index, end)):
            later = coming.in_next(read[ahead], times_ns[ahead])
        ways = (_way(one, other) for one in earlier for other in later if _may_reach(one, other))
        yield [*read[index], *earlier, *later, *ways]


class _Lost:
    """Goes through frames in either direction. Slow video holds a face for at least a frame."""

    def __init__(self) -> None:
        self._held: list[tuple[Box, int]] = []

    def in_next(self, seen: Sequence[Box], now_ns: int) -> list[Box]:
        """Where the faces that this frame lacks were last seen."""
        lost = [(box, ns) for box, ns in self._held if not any(box.iou(b) > 0.4 for b in seen)]
        self._held = [(box, ns) for box, ns in lost if abs(now_ns - ns) < HOLD_NS]
        self._held += ((box, now_ns) for box in seen)
        return [box for box, _ in lost]
