"""A session's clock fits as JSON: what sync.json says, and what is read back from the cache."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import pairwise
from typing import Any

from deixis.sessions.clocks import UNSYNCHRONISED, ClockFit, Piece
from deixis.study.timeline import Timeline

STEP_NS = 10_000_000
"""A smaller discontinuity between two pieces changes no frame."""


def describe(fit: ClockFit) -> dict[str, Any]:
    """The summary is null for an unsynchronised clock, so that nobody takes it for a zero."""
    longest = max(fit.pieces, key=lambda piece: piece.end_ns - piece.start_ns, default=None)
    steps = [
        {
            "at_ns": later.start_ns,
            "size_ns": later.step_from(earlier),
            "restart": later.segment != earlier.segment,
        }
        for earlier, later in pairwise(fit.pieces)
        if later.segment != earlier.segment
        or abs(later.step_from(earlier)) > min(earlier.error_ns + later.error_ns, STEP_NS)
    ]
    return {
        "method": fit.method if fit.pieces else UNSYNCHRONISED,
        "offset_ns": fit.pieces[0].raw_ns - fit.pieces[0].start_ns if fit.pieces else None,
        "drift_ppm": round(longest.drift_ppm, 3) if longest else None,
        "steps": steps,
        "error_ns": max((piece.error_ns for piece in fit.pieces), default=None),
        "pieces": [asdict(piece) for piece in fit.pieces],
    } | ({"doubt": fit.doubt} if fit.doubt else {})


def fits(described: Mapping[str, Any]) -> dict[str, ClockFit]:
    return {
        clock: ClockFit(
            fit["method"], tuple(Piece(**piece) for piece in fit["pieces"]), fit.get("doubt", "")
        )
        for clock, fit in described.items()
    }


def unplaced(timeline: Timeline) -> Iterator[str]:
    """A sentence for each clock with items that later stages can't use."""
    session = timeline.session
    command = f"deixis import clap.csv --to {session.path} --participant {session.participant}"
    command += " --set marks.of="
    tied = (*timeline.of_kind("video"), *timeline.of_kind("audio"), *timeline.tracks.values())
    for clock in timeline.session.clocks:
        fitted = [piece.segment for piece in timeline.clocks[clock].pieces]
        streams = [each for each in timeline.session.streams.values() if each.clock == clock]
        # Segments only rise, so the last item's is the greatest.
        left_out = [
            stream.name
            for stream in streams
            if len(stream)
            and not set(range(stream.rows[-1]["segment"] + 1)) <= set(fitted)
            and len(timeline[stream.name].order) < len(stream)
        ]
        if left_out:
            others = (each.stream.device for each in tied if each and each.stream.clock != clock)
            anchor = next(others, "another device")
            cause = timeline.clocks[clock].doubt
            cause = cause or f"It has no sound or marks in common with {anchor}."
            yield (
                f"{timeline.session.path}: nothing ties {'part of ' * bool(fitted)}the clock "
                f"{clock} to the others, which leaves out {', '.join(left_out)}. {cause} "
                "Find a clap or another moment that both recorded, and save its time in each as a "
                "table like `time,name` / `12.3,clap`. "
                f"Then run `{command}{streams[0].device}`, and the same for {anchor}."
            )
