"""How an imported stream takes the place of one that the session has."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np

from deixis.sessions.manifest import StreamEntry
from deixis.sessions.reader import Session, open_stream
from deixis.sessions.streams import Stream

MIN_COVERAGE = 0.9
SLACK_NS = 1_000_000_000


def supersede(before: Session, entry: StreamEntry) -> str | None:
    """Lets `entry` take over its name, unless it is cut short; then says so."""
    if (old := before.streams.get(f"{entry.device}.{entry.name}")) is None:
        return None
    new = open_stream(before.path, entry)
    if entry.kind != "events" and _span_ns(new) < MIN_COVERAGE * _span_ns(old) - SLACK_NS:
        entry.superseded = True
        return (
            f"{new.name} covers {_span_ns(new) / 1e9:.0f} s, and the session already has "
            f"{_span_ns(old) / 1e9:.0f} s of it. It is stored, but the longer one stays in use."
        )
    for other in before.manifest.streams:
        other.superseded |= before.path / other.folder == old.folder
    return None


def segments_by_time(before: Session, counted: Callable[[], int]) -> Callable[[str, int], int]:
    """A device's own file doesn't show our restarts: items join the segment of their time."""

    @cache
    def starts(clock: str) -> list[tuple[int, int]]:
        spans: dict[int, tuple[int, int]] = {}
        for stream in (each for each in before.all_streams if each.clock == clock):
            for segment in np.unique(segments := stream.segments).tolist():
                times_ns = [*stream.times_ns[segments == segment][[0, -1]], *spans.get(segment, ())]
                spans[segment] = int(min(times_ns)), int(max(times_ns))
        in_order = sorted(spans.items())
        if any(earlier[1][1] > later[1][0] for earlier, later in pairwise(in_order)):
            return []  # the clock was reset, so a time names no one segment
        return [(span[0], segment) for segment, span in in_order]

    def segment_at(clock: str, time_ns: int) -> int:
        if len(known := starts(clock)) < 2:
            return counted()
        return known[max(0, bisect_right(known, time_ns, key=lambda start: start[0]) - 1)][1]

    return segment_at


def _span_ns(stream: Stream) -> int:
    """The time that it covers, without its holes and its clock's steps."""
    return int(np.clip(np.diff(stream.times_ns), 0, SLACK_NS).sum())
