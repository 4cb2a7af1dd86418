"""The segmenter contract, as checks."""

from dataclasses import replace
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from deixis.contracts.segmenter import Segmenter, Span
from deixis.contracts.sensor import Device
from deixis.contracts.synchronizer import REFERENCE, ClockFit, Piece
from deixis.prepare.stages import identified
from deixis.sessions.items import Item, Mark, StreamInfo
from deixis.sessions.reader import Session
from deixis.sessions.writer import SessionWriter
from deixis.study.timeline import Timeline

__all__ = ["check_segmenter"]

SECOND_NS = 10**9
START_NS = 1000 * SECOND_NS
RATE_HZ = 16_000
REFITTED_NS = 3_000_000


def check_segmenter(segmenter: Segmenter, timeline: Timeline | None = None) -> list[Span]:
    """Segments `timeline`, which must hold something to find, and a session with no items.

    The default is 20 s with two marked interactions, each with a tone on a silent audio stream,
    and a still video. Returns the spans, for checks of your own.
    """
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        spans = _check(segmenter, timeline or _example(Path(folder, "example"), 20))
        assert not list(segmenter.segment(_example(Path(folder, "empty"), 0))), (
            "a session with no items has no interactions"
        )
    return spans


def _check(segmenter: Segmenter, timeline: Timeline) -> list[Span]:
    spans = list(segmenter.segment(timeline))
    assert spans, "no interaction was found: give a timeline that has some"
    first_ns, last_ns = timeline.bounds_ns
    for span in spans:
        times_ns = (span.start_ns, *span.canonical_ns, span.end_ns)
        assert all(isinstance(ns, Integral) for ns in times_ns), f"times must be integers: {span}"
        assert span.start_ns < span.end_ns, f"a span must end after it starts: {span}"
        assert list(times_ns) == sorted(times_ns), (
            f"canonical moments must be in order and within their span: {span}"
        )
        assert first_ns - SECOND_NS <= span.start_ns and span.end_ns <= last_ns + SECOND_NS, (  # noqa: PT018
            f"a span must be in session time, from {first_ns} to {last_ns}, not raw time: {span}"
        )
        assert not isinstance(span.flags, str), f"flags must be a tuple of names: {span}"
    for earlier, later in pairwise(spans):
        assert earlier.end_ns <= later.start_ns, (
            f"spans must be in order and must not overlap: {earlier} and {later}"
        )
    assert list(segmenter.segment(timeline)) == spans, "a session must give the same spans twice"

    refitted = Timeline(timeline.session, {c: _nudged(fit) for c, fit in timeline.clocks.items()})
    ids, new_ids = (
        [each.id for each in identified(found, "session", "")]
        for found in (spans, segmenter.segment(refitted))
    )
    assert ids == new_ids, "ids must not change with the synchronizer: give anchor_ns in raw time"
    return spans


def _nudged(fit: ClockFit) -> ClockFit:
    if fit.method == REFERENCE:
        return fit
    pieces = (replace(piece, raw_ns=piece.raw_ns + REFITTED_NS) for piece in fit.pieces)
    return replace(fit, pieces=tuple(pieces))


def _example(path: Path, seconds: int) -> Timeline:
    """The device's clock starts at 0, when the host's reads `START_NS`."""
    starts_s = [start_s for start_s in (3, 12) if start_s < seconds]
    marks = [
        Mark(name, START_NS + (start_s + after_s) * SECOND_NS)
        for start_s in starts_s
        for after_s, name in enumerate(("start", "canonical", "end"))
    ]
    tone = (8000 * np.sin(np.arange(RATE_HZ) * 0.1)).astype(np.int16)[:, None]
    loud = {start_s + after_s for start_s in starts_s for after_s in (0, 1)}
    streams = [
        StreamInfo("audio", "audio", "device", RATE_HZ),
        StreamInfo("color", "video", "device", 1),
    ]
    with SessionWriter.create(path, "P01", simulated=True) as session:
        session.add_device("keys", Device([])).write(marks)
        device = session.add_device("exo", Device(streams))
        for second in range(seconds):
            sound, image = tone * np.int16(second in loud), np.zeros((16, 16, 3), np.uint8)
            device.write(
                [Item("audio", second * SECOND_NS, sound), Item("color", second * SECOND_NS, image)]
            )
    piece = Piece(raw_ns=0, start_ns=START_NS, end_ns=START_NS + seconds * SECOND_NS)
    fits = {"host": ClockFit.reference(), "exo.device": ClockFit("arrivals", (piece,))}
    return Timeline(Session(path), fits)
