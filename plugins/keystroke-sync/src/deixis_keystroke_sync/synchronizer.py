"""The `timestamp` synchronizer: the best evidence that each clock has, fitted piece by piece."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from deixis import InputError
from deixis.contracts.synchronizer import REFERENCE, ClockFit, Piece, Synchronizer
from deixis.kit import suggest, warn
from deixis.sessions import HOST, Session, Stream
from deixis.study import Timeline
from deixis_keystroke_sync import TimestampOptions, lines
from deixis_keystroke_sync.events import shareable_marks
from deixis_keystroke_sync.evidence import Evidence
from deixis_keystroke_sync.links import Links

GOOD_ENOUGH_NS = 20_000_000
"""Evidence of a better kind is used unless its error is above this and another's is lower."""
REORDERING_NS = 100_000_000
"""A stream's time may go back this far without its clock having stepped."""


class Timestamp(Synchronizer):
    def __init__(self, options: TimestampOptions) -> None:
        self.options = options

    def synchronize(self, session: Session) -> dict[str, ClockFit]:
        self._check_latencies(session)
        links = Links(session)
        attempts: list[dict[str, ClockFit]] = []
        for reference in self._references(session):
            if not any(fits[reference].pieces for fits in attempts):
                attempts.append(self._tied_to(reference, links))
        best = max(attempts, key=lambda fits: _reach(session, fits))
        for (clock, other), doubt in links.doubts.items():
            if best[other].pieces and not best[clock].pieces:
                best[clock] = ClockFit(doubt=f"Its sound repeats, so {doubt}.")
        return best

    def _check_latencies(self, session: Session) -> None:
        """Only a warning, as a study's sessions needn't all have the same devices."""
        known = {*session.clocks, *(clock.partition(".")[0] for clock in session.clocks)}
        unknown = sorted(self.options.latency_ms.keys() - known)
        if unknown and any(stream.has_arrival.any() for stream in session.all_streams):
            for name in unknown:
                warn(
                    f'latency_ms: {session.path} has no device or clock "{name}", so that '
                    f"delay isn't corrected. {suggest(name, known)}"
                )

    def _references(self, session: Session) -> list[str]:
        """The clocks that may give session time. Among several, the one that ties most wins."""
        streams = [stream for stream in session.all_streams if len(stream)]
        if any(s.clock == HOST or s.kind == "probes" or s.has_arrival.any() for s in streams):
            return [HOST]
        if named := self.options.reference:
            if named not in session.clocks:
                raise InputError(
                    f'{session.path} has no clock "{named}". {suggest(named, session.clocks)}'
                )
            return [named]
        usable = [stream for stream in session.streams.values() if len(stream)]
        seen_or_heard = {stream.clock for stream in usable if stream.kind in ("video", "audio")}
        marked = {stream.clock for stream in usable if shareable_marks(stream)}
        ranks = {s.clock: (s.clock in seen_or_heard, s.clock in marked) for s in usable}
        return [clock for clock, rank in ranks.items() if rank == max(ranks.values())] or [HOST]

    def _tied_to(self, reference: str, links: Links) -> dict[str, ClockFit]:
        session = links.session
        fits = dict.fromkeys(session.clocks, ClockFit())
        if reference in fits:
            fits[reference] = _continued(_streams(session, reference), reference == HOST)
        # A clock that is tied may tie another in the next round, so a rough fit waits its turn.
        while True:
            timeline = Timeline(session, fits)
            waiting = [
                clock for clock, fit in fits.items() if clock != reference and not fit.pieces
            ]
            found = {c: self._fit(c, timeline, links, reference == HOST) for c in waiting}
            errors_ns = {c: _error_ns(fit.pieces) for c, fit in found.items() if fit.pieces}
            if not errors_ns:
                return fits
            limit_ns = max(min(errors_ns.values()), GOOD_ENOUGH_NS)
            fits = fits | {c: found[c] for c, error_ns in errors_ns.items() if error_ns <= limit_ns}

    def _fit(self, clock: str, timeline: Timeline, links: Links, timed_by_host: bool) -> ClockFit:
        streams, probes = _streams(timeline.session, clock), timeline.session.probes(clock)
        given_ms = self.options.latency_ms
        latency_ns = round(given_ms.get(clock, given_ms.get(clock.partition(".")[0], 0)) * 1e6)

        def fitted_by(method: str, segment: int) -> list[lines.Line]:
            if method == "sound":
                return links.by_sound(timeline, clock, segment)
            if method == "marks":
                return links.by_marks(timeline, streams, segment)
            if method == "probes":
                evidence = Evidence.of_probes(probes[probes["segment"] == segment])
            else:
                evidence = Evidence.of_arrivals(streams, segment, latency_ns)
            return lines.fit(evidence) if evidence and timed_by_host else []

        methods, pieces = [], []
        for segment in sorted({int(s) for stream in streams for s in np.unique(stream.segments)}):
            tried = []
            for method in self.options.evidence:
                if fitted := list(_covering(fitted_by(method, segment), streams, segment)):
                    tried.append((_error_ns(fitted), method, fitted))
                    if tried[-1][0] <= GOOD_ENOUGH_NS:
                        break
            if tried:
                _, used, fitted = min(tried, key=lambda attempt: attempt[0])
                methods.append(used)
                pieces += fitted
        return ClockFit("+".join(dict.fromkeys(methods)), tuple(pieces)) if pieces else ClockFit()


def _error_ns(pieces: Sequence[Piece]) -> int:
    return max(piece.error_ns for piece in pieces)


def _reach(session: Session, fits: dict[str, ClockFit]) -> tuple[bool, int]:
    """Whether a video is tied, and how many clocks are."""
    tied = {clock for clock, fit in fits.items() if fit.pieces}
    return any(stream.clock in tied for stream in session.of_kind("video")), len(tied)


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
        yield replace(line.worse_by(reach_ns * line.rate_error).piece, segment=segment)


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
