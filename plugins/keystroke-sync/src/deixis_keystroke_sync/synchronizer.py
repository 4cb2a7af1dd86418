"""The `timestamp` synchronizer: the best evidence that each clock has, fitted piece by piece."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from deixis import InputError
from deixis.contracts.synchronizer import REFERENCE, ClockFit, Piece, Synchronizer
from deixis.kit import suggest
from deixis.sessions import HOST, Session, Stream
from deixis.study import Timeline
from deixis_keystroke_sync import TimestampOptions, lines, shared_marks
from deixis_keystroke_sync.evidence import Evidence

GOOD_ENOUGH_NS = 20_000_000
"""Evidence of a better kind is used unless its error is above this and another's is lower."""
OWN_EVENTS = "recording."
"""How the names begin that a Pupil phone gives to its own start and end. No other device shares
those moments, though another phone uses the same names."""
REORDERING_NS = 100_000_000
"""A stream's time may go back this far without its clock having stepped."""


class Timestamp(Synchronizer):
    def __init__(self, options: TimestampOptions) -> None:
        self.options = options

    def synchronize(self, session: Session) -> dict[str, ClockFit]:
        reference = self._reference(session)
        fits = dict.fromkeys(session.clocks, ClockFit())
        if reference in fits:
            fits[reference] = _continued(_streams(session, reference), reference == HOST)
        # A clock that marks have tied to the reference may tie another in the next round.
        waiting = [clock for clock in fits if clock != reference]
        while waiting:
            for clock in waiting:
                fits[clock] = self._fit(session, clock, fits, timed_by_host=reference == HOST)
            if waiting == (left := [clock for clock in waiting if not fits[clock].pieces]):
                break
            waiting = left
        return fits

    def _reference(self, session: Session) -> str:
        streams = [stream for stream in session.all_streams if len(stream)]
        if any(s.clock == HOST or s.kind == "probes" or s.has_arrival.any() for s in streams):
            return HOST
        if named := self.options.reference:
            if named not in session.clocks:
                raise InputError(
                    f'{session.path} has no clock "{named}". {suggest(named, session.clocks)}'
                )
            return named
        usable = [stream for stream in session.streams.values() if len(stream)]
        seen_or_heard = {stream.clock for stream in usable if stream.kind in ("video", "audio")}
        marked = {stream.clock for stream in usable if _marks(stream)}
        clocks = [stream.clock for stream in usable] or [HOST]
        return max(clocks, key=lambda clock: (clock in seen_or_heard, clock in marked))

    def _fit(
        self, session: Session, clock: str, fits: dict[str, ClockFit], timed_by_host: bool
    ) -> ClockFit:
        streams, probes = _streams(session, clock), session.probes(clock)
        latency_ns = round(self.options.latency_ms.get(clock, 0) * 1e6)

        def evidence(method: str, segment: int) -> list[Evidence | None]:
            if method == "marks":
                return list(_shared(Timeline(session, fits), clock, segment))
            if not timed_by_host:
                return []
            if method == "probes":
                return [Evidence.of_probes(probes[probes["segment"] == segment])]
            return [Evidence.of_arrivals(streams, segment, latency_ns)]

        methods, pieces = [], []
        for segment in sorted({int(s) for stream in streams for s in np.unique(stream.segments)}):
            tried = []
            for method in self.options.evidence:
                found = [line for e in evidence(method, segment) if e for line in lines.fit(e)]
                if fitted := list(_covering(found, streams, segment)):
                    tried.append((max(piece.error_ns for piece in fitted), method, fitted))
                    if tried[-1][0] <= GOOD_ENOUGH_NS:
                        break
            if tried:
                _, used, fitted = min(tried, key=lambda attempt: attempt[0])
                methods.append(used)
                pieces += fitted
        return ClockFit("+".join(dict.fromkeys(methods)), tuple(pieces)) if pieces else ClockFit()


def _streams(session: Session, clock: str) -> list[Stream]:
    streams = [*session.streams.values(), *session.superseded]
    return [stream for stream in streams if stream.clock == clock and len(stream)]


def _covering(found: list[lines.Line], streams: list[Stream], segment: int) -> Iterator[Piece]:
    """The pieces, each with the error that it has at the furthest item that it must place."""
    if not found:
        return
    raws_ns = [stream.times_ns[stream.segments == segment] for stream in streams]
    ends_ns = np.concatenate([raw_ns[[0, -1]] for raw_ns in raws_ns if len(raw_ns)])
    mapped = [(line.piece, line.piece.to_session(ends_ns)) for line in found]
    beyond_ns = np.array([np.abs(ns - np.clip(ns, p.start_ns, p.end_ns)) for p, ns in mapped])
    for index, line in enumerate(found):
        reach_ns = beyond_ns[index, beyond_ns.argmin(axis=0) == index].max(initial=0)
        yield replace(lines.with_reach(line, int(reach_ns)), segment=segment)


def _marks(stream: Stream) -> list[tuple[int, str]]:
    """Each shareable event's index and name."""
    events = enumerate(stream) if stream.kind == "events" else ()
    return [(i, str(item.data)) for i, item in events if not str(item.data).startswith(OWN_EVENTS)]


def _shared(timeline: Timeline, clock: str, segment: int) -> Iterator[Evidence]:
    """The marks of this clock that a synchronised one has too, from the best pair of streams."""
    best: list[Evidence] = []
    for track in timeline.of_kind("events"):
        placed = set(track.order.tolist())
        known = sorted((int(track.times_ns[i]), n) for i, n in _marks(track.stream) if i in placed)
        for stream in _streams(timeline.session, clock):
            segments = stream.segments
            own = [
                (int(stream.times_ns[i]), n) for i, n in _marks(stream) if segments[i] == segment
            ]
            found = [
                Evidence.of_pairs(*np.array([(own[i][0], known[j][0]) for i, j in pairs]).T)
                for pairs in shared_marks.match(own, known)
            ]
            best = max(best, found, key=lambda each: sum(len(e.at_ns) for e in each))
    yield from best


def _continued(streams: list[Stream], steady: bool) -> ClockFit:
    """The reference's own fit. Where a device's clock went back, session time goes on."""
    if steady or not streams:
        return ClockFit.reference()
    stream = max(streams, key=len)
    raw_ns, segments = stream.times_ns, stream.segments
    pauses_ns = np.diff(raw_ns)
    went_back = (pauses_ns < -REORDERING_NS) & (stream.kind != "events")
    starts = [0, *(np.flatnonzero(went_back | (np.diff(segments) != 0)) + 1).tolist()]
    pieces, offset_ns, error_ns = [], 0, 0
    for start, end in zip(starts, [*starts[1:], len(raw_ns)], strict=True):
        if start and went_back[start - 1]:
            error_ns = max(int(np.median(pauses_ns)), 0)
            offset_ns += error_ns - int(pauses_ns[start - 1])
        first_ns, last_ns = int(raw_ns[start]), int(raw_ns[end - 1])
        pieces.append(
            Piece(
                raw_ns=first_ns,
                start_ns=first_ns + offset_ns,
                end_ns=last_ns + offset_ns,
                error_ns=error_ns,
                segment=int(segments[start]),
            )
        )
    return ClockFit(REFERENCE, tuple(pieces))
