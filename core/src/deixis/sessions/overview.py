"""A session's streams at a glance."""

from typing import Any

import numpy as np
from rich.table import Table

from deixis.kit.progress import stdout
from deixis.sessions.audio import AudioStream
from deixis.sessions.reader import Session
from deixis.sessions.streams import Stream

WIDE_COLUMNS = 70


def describe(stream: Stream) -> dict[str, Any]:
    """Times are on the stream's own clock, and None if it is empty."""
    first_ns, last_ns = stream.rows["time_ns"][[0, -1]].tolist() if len(stream) else (None, None)
    return {
        "name": stream.name,
        "kind": stream.kind,
        "clock": stream.clock,
        "count": len(stream),
        "first_ns": first_ns,
        "last_ns": last_ns,
        "gaps": stream.gaps,
        "dropped": stream.dropped,
    }


def stream_table(session: Session) -> Table:
    table, texts = Table(box=None, pad_edge=False), 3 if stdout.width >= WIDE_COLUMNS else 1
    for heading in ("Stream", "Kind", "Clock")[:texts]:
        table.add_column(heading, overflow="fold")
    for heading in ("Items", "Seconds", "Gaps", "Drops"):
        table.add_column(heading, justify="right", no_wrap=True)
    for stream in session.streams.values():
        counts = (len(stream), f"{_seconds(stream):.1f}", stream.gaps, stream.dropped)
        table.add_row(*(stream.name, stream.kind, stream.clock)[:texts], *map(str, counts))
    return table


def _seconds(stream: Stream) -> float:
    if not len(stream):
        return 0
    if isinstance(stream, AudioStream):
        return float(stream.rows["size"].sum() / stream.rate_hz)
    pauses_ns = np.diff(stream.times_ns)
    return float(pauses_ns[(pauses_ns > 0) & (np.diff(stream.segments) == 0)].sum() / 1e9)
