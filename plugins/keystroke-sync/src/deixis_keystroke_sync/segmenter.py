"""The `keystroke` segmenter: interactions between the operator's marks.

One key both starts and ends, so after a missed press every `start` is really an end. The names of
these bounds are therefore only a hint. Canonical marks tell which gaps between them hold an
interaction, and the reading that supposes the fewest slips is taken.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from deixis import InputError
from deixis.contracts.segmenter import Segmenter, Span
from deixis.contracts.synchronizer import REFERENCE
from deixis.sessions import Stream
from deixis.study import Timeline, Track
from deixis_keystroke_sync import KeystrokeSegmenterOptions

# What each kind of slip counts for.
MISSED_BOUND = 30
STRAY_CANONICAL = 20
MISSED_CANONICAL = 10
MISNAMED_BOUND = 2

MISSED_BOUND_REACH_NS = 10_000_000_000
"""How far beyond its marks an interaction is taken to go when a bound is missing."""
STRAY_REACH_NS = 2_000_000_000


class Event(NamedTuple):
    name: str
    time_ns: int
    raw_ns: int


@dataclass
class Gap:
    """The time between two bounds. The first has none before it, and the last none after."""

    opened: Event | None = None
    closed: Event | None = None
    canonical: list[Event] = field(default_factory=list)


class KeystrokeSegmenter(Segmenter):
    def __init__(self, options: KeystrokeSegmenterOptions) -> None:
        self.options = options

    def segment(self, timeline: Timeline) -> list[Span]:
        events = self._events(timeline)
        gaps = [Gap()]
        for event in events:
            if event.name in (self.options.start, self.options.end):
                gaps[-1].closed = event
                gaps.append(Gap(event))
            elif event.name == self.options.canonical:
                gaps[-1].canonical.append(event)
        inside = self._likeliest(gaps)
        held = [index for index, is_inside in enumerate(inside) if is_inside]
        starts_ns = [_edges_ns(gaps[index], timeline)[0] for index in held]
        discarded = {
            held[before - 1]
            for event in events
            if event.name == self.options.discard
            and (before := bisect_right(starts_ns, event.time_ns))
        }
        spans: list[Span] = []
        for index, gap in enumerate(gaps):
            if not inside[index]:
                spans += _strays(gap, *_edges_ns(gap, timeline))
            elif index not in discarded:
                spans.append(self._span(gaps, inside, index, *_edges_ns(gap, timeline)))
        return [span for span in spans if span.start_ns < span.end_ns]

    def _events(self, timeline: Timeline) -> list[Event]:
        options = self.options
        names = {options.start, options.end, options.canonical, options.discard}

        def marks(track: Track[Stream]) -> list[Event]:
            items = zip(track.order, track.stream.items(track.order), strict=True)
            events = (
                Event(str(item.data), int(track.times_ns[i]), item.time_ns) for i, item in items
            )
            return [event for event in events if event.name in names]

        if options.stream is not None:
            if timeline[options.stream].stream.kind != "events":
                raise InputError(f"{timeline.session.path}: {options.stream} holds no events.")
            return marks(timeline[options.stream])
        tracks = timeline.of_kind("events")
        for on_reference in (True, False):
            among = [track for track in tracks if (track.fit.method == REFERENCE) == on_reference]
            if events := max(map(marks, among), key=len, default=None):
                return events
        return []

    def _likeliest(self, gaps: list[Gap]) -> list[bool]:
        """Whether each gap holds an interaction, by the cheapest path through them."""
        costs = {False: 0, True: MISSED_BOUND}
        came_from = []
        for gap in gaps:
            if gap.opened:
                name = gap.opened.name
                starting = costs[False] + MISNAMED_BOUND * (name != self.options.start)
                ending = costs[True] + MISNAMED_BOUND * (name != self.options.end)
                running_on = costs[True] + MISSED_BOUND
                came_from.append({False: True, True: running_on < starting})
                costs = {False: ending, True: min(starting, running_on)}
            costs[False] += STRAY_CANONICAL * bool(gap.canonical)
            costs[True] += MISSED_CANONICAL * (not gap.canonical)
        inside = [costs[True] + MISSED_BOUND < costs[False]]
        for step in reversed(came_from):
            inside.append(step[inside[-1]])
        return inside[::-1]

    def _span(
        self, gaps: list[Gap], inside: list[bool], index: int, start_ns: int, end_ns: int
    ) -> Span:
        gap, options = gaps[index], self.options
        marks = [mark for mark in (gap.opened, *gap.canonical, gap.closed) if mark]
        flags = []
        # A bound between two interactions is one's end or the other's start. Its name tells which,
        # unless the slip has turned the names around; then both interactions are flagged.
        if not gap.opened or inside[index - 1]:
            name = self._sure_name(gaps, index)
            flags += ["no_start"] * (name != options.start)
            if not gap.opened or name == options.end:
                marks = [mark for mark in marks if mark is not gap.opened] or marks
                start_ns = max(start_ns, marks[0].time_ns - MISSED_BOUND_REACH_NS)
        if not gap.closed or inside[index + 1]:
            name = self._sure_name(gaps, index + 1)
            flags += ["no_end"] * (name != options.end)
            if not gap.closed or name == options.start:
                marks = [mark for mark in marks if mark is not gap.closed] or marks
                end_ns = min(end_ns, marks[-1].time_ns + MISSED_BOUND_REACH_NS)
        canonical_ns = tuple(dict.fromkeys(event.time_ns for event in gap.canonical))
        return Span(start_ns, end_ns, canonical_ns, tuple(flags), marks[0].raw_ns)

    def _sure_name(self, gaps: list[Gap], index: int) -> str | None:
        """The name of the bound that opens a gap, if a key that toggles can't have given it."""
        if not 0 < index < len(gaps) or self.options.start == self.options.end:
            return None
        before, bound, after = gaps[index - 1].opened, gaps[index].opened, gaps[index].closed
        repeated = bound and bound.name in (before and before.name, after and after.name)
        return bound.name if bound and repeated else None


def _edges_ns(gap: Gap, timeline: Timeline) -> tuple[int, int]:
    return (
        gap.opened.time_ns if gap.opened else timeline.bounds_ns[0],
        gap.closed.time_ns if gap.closed else timeline.bounds_ns[1] + 1,
    )


def _strays(gap: Gap, start_ns: int, end_ns: int) -> Iterator[Span]:
    """An interaction around each group of canonical marks that lies outside all others."""
    groups: list[list[Event]] = []
    for event in gap.canonical:
        if not groups or event.time_ns - groups[-1][-1].time_ns > 2 * STRAY_REACH_NS:
            groups.append([])
        groups[-1].append(event)
    for group in groups:
        yield Span(
            max(start_ns, group[0].time_ns - STRAY_REACH_NS),
            min(end_ns, group[-1].time_ns + STRAY_REACH_NS),
            tuple(dict.fromkeys(event.time_ns for event in group)),
            ("stray_canonical",),
            group[0].raw_ns,
        )
