"""Which of a session's events are marks, and which of those it is segmented by."""

from itertools import dropwhile
from typing import NamedTuple

from deixis import InputError
from deixis.contracts.synchronizer import REFERENCE
from deixis.sessions import HOST, Session, Stream
from deixis.study import Timeline, Track
from deixis_keystroke_sync import KeystrokeSegmenterOptions

CLAP = "clap"
"""A moment that is marked in several recordings only to synchronise them."""
OWN_EVENTS = "recording."
"""How the names begin that a Pupil phone gives to its own start and end. No other device shares
those moments, though another phone uses the same names."""
CORRECTS = "corrects_recorder"
"""The detail of an imported table that takes the place of the recorder's marks."""
SPANS = "spans"
"""The detail of an imported table whose starts and ends are the bounds of spans."""
REPLACED = "replaced"
"""The detail of the copy that is kept of a table when a later one takes its place."""
APART_NS = 1_000_000_000
"""Marks that are nearer than this to those in use may be another device's copy of them."""


class Event(NamedTuple):
    name: str
    time_ns: int
    raw_ns: int
    source: str
    """`key` if it was logged as it happened; else `table`, or `span` if it is a span's bound."""


def chosen_events(timeline: Timeline, options: KeystrokeSegmenterOptions) -> list[Event]:
    """Those of the best stream, and whole interactions that others mark before or after them."""
    names = {options.start, options.end, options.canonical, options.discard}

    def marks(track: Track[Stream]) -> list[Event]:
        items = zip(track.order, track.stream.items(track.order), strict=True)
        source = _source(track.stream)
        events = (
            Event(str(it.data), int(track.times_ns[i]), it.time_ns, source) for i, it in items
        )
        return [event for event in events if event.name in names]

    if options.stream is not None:
        if timeline[options.stream].stream.kind != "events":
            raise InputError(f"{timeline.session.path}: {options.stream} holds no events.")
        return marks(timeline[options.stream])
    tracks = [track for track in timeline.of_kind("events") if _is_in_use(track.stream)]
    found = {track: marks(track) for track in tracks}
    found = {track: events for track, events in found.items() if events}
    if not found:
        return []
    best, *others = sorted(found, key=lambda t: (_rank(t), len(found[t])), reverse=True)
    chosen = found[best]
    if is_recorders(best.stream) or best.stream.details.get(CORRECTS):
        return chosen
    for track in others:
        earlier = (e for e in found[track][::-1] if e.time_ns < chosen[0].time_ns - APART_NS)
        later = (e for e in found[track] if e.time_ns > chosen[-1].time_ns + APART_NS)
        chosen = [
            *[*dropwhile(lambda e: e.name not in (options.end, options.discard), earlier)][::-1],
            *chosen,
            *dropwhile(lambda e: e.name != options.start, later),
        ]
    return chosen


def shareable_marks(stream: Stream) -> list[tuple[int, str]]:
    """The index and name of each event that another device may have too."""
    events = enumerate(stream) if stream.kind == "events" and _is_in_use(stream) else ()
    return [(i, str(item.data)) for i, item in events if not str(item.data).startswith(OWN_EVENTS)]


def has_no_marks(session: Session) -> bool:
    """False if an operator was at the keys and marked nothing: that leaves everything out."""
    return not any(
        is_recorders(stream) or any(name != CLAP for _, name in shareable_marks(stream))
        for stream in session.of_kind("events")
    )


def is_recorders(stream: Stream) -> bool:
    """Whether it holds the keys that the operator pressed."""
    return (stream.short_name, stream.clock) == ("marks", HOST) and CORRECTS not in stream.details


def _is_in_use(stream: Stream) -> bool:
    return REPLACED not in stream.details


def _source(stream: Stream) -> str:
    if stream.details.get(SPANS):
        return "span"
    return "table" if CORRECTS in stream.details else "key"


def _rank(track: Track[Stream]) -> tuple[bool, bool]:
    return bool(track.stream.details.get(CORRECTS)), track.fit.method == REFERENCE
