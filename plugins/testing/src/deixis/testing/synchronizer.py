"""The synchronizer contract, as checks on sessions whose true times are known."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from deixis.contracts.sensor import Device
from deixis.contracts.synchronizer import Synchronizer, Times
from deixis.sessions.items import Gaze, Item, Mark, Probe, StreamInfo
from deixis.sessions.reader import Session
from deixis.sessions.writer import SessionWriter
from deixis.study.timeline import Timeline

__all__ = ["check_synchronizer"]

SECOND_NS = 10**9
TRUE_NS = np.arange(1000 * SECOND_NS, 1060 * SECOND_NS, SECOND_NS // 10)
OFFSET_NS = 1_700_000_000 * SECOND_NS


def check_synchronizer(
    synchronizer: Synchronizer, within_ms: float = 50, finds_steps: bool = False
) -> None:
    """Synchronises a minute in which a device's clock, 400 ppm fast, has every kind of evidence,
    and another's has none. With `finds_steps`, also one in which the clock steps back."""
    for step_ns in (0, -5 * SECOND_NS)[: 1 + finds_steps]:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            _check(synchronizer, _session(Path(folder, "session"), step_ns), within_ms)


def _check(synchronizer: Synchronizer, session: Session, within_ms: float) -> None:
    fits = dict(synchronizer.synchronize(session))
    assert set(session.clocks) <= set(fits), f"each of {session.clocks} needs a fit: {list(fits)}"
    assert fits == dict(synchronizer.synchronize(session)), (
        "a session must give the same fits twice"
    )
    assert not fits["stranger.device"].pieces, "a clock with no evidence must get ClockFit()"
    for clock, fit in fits.items():
        starts_ns = [piece.start_ns for piece in fit.pieces]
        assert starts_ns == sorted(starts_ns), f"the pieces of {clock} must be in order of time"
        for piece in fit.pieces:
            assert piece.start_ns <= piece.end_ns, f"a piece of {clock} ends before it starts"
            assert piece.error_ns >= 0, f"a piece of {clock} has a negative error"
            times = piece.raw_ns, piece.start_ns, piece.end_ns, piece.error_ns
            assert all(type(ns) is int for ns in times), f"times must be Python ints: {piece}"

    timeline = Timeline(session, fits)
    marks, gaze = timeline["keys.marks"], timeline["glasses.gaze"]
    assert np.array_equal(marks.times_ns, marks.stream.times_ns), (
        "the host's clock is the reference: give it ClockFit.reference()"
    )
    assert len(gaze.order) == len(TRUE_NS), "a clock with evidence must have all its items placed"
    assert np.all(np.diff(gaze.times_ns) > 0), "session time must not go backward"
    error_ms = np.abs(gaze.times_ns - TRUE_NS).max() / 1e6
    assert error_ms <= within_ms, f"an item is placed {error_ms:.1f} ms from its true time"


def _session(path: Path, step_ns: int) -> Session:
    rng = np.random.default_rng(0)

    def raw(true_ns: Times) -> list[int]:
        stepped_ns = step_ns * (true_ns >= TRUE_NS[len(TRUE_NS) // 2])
        return list(map(int, OFFSET_NS + true_ns + true_ns * 400 // 10**6 + stepped_ns))

    def later(true_ns: Times) -> Times:
        return true_ns + rng.integers(2_000_000, 10_000_000, len(true_ns))

    marked_ns = np.sort(rng.choice(TRUE_NS, 20, replace=False))
    names = ["start", "end"] * 10

    def glasses() -> Iterator[Item | Probe]:
        for time_ns, arrival_ns in zip(raw(TRUE_NS), later(TRUE_NS).tolist(), strict=True):
            yield Item("gaze", time_ns, Gaze(1, 1), arrival_ns)
        read_ns = later(TRUE_NS[::5])
        for times_ns in zip(raw(read_ns), TRUE_NS[::5], later(read_ns), strict=True):
            yield Probe("device", *map(int, times_ns))
        yield from (
            Item("events", *each) for each in zip(raw(later(marked_ns)), names, strict=True)
        )

    gaze, events = (
        StreamInfo("gaze", "gaze", "device", 10),
        StreamInfo("events", "events", "device"),
    )
    with SessionWriter.create(path, "P01", simulated=True) as session:
        session.add_device("keys", Device([])).write(map(Mark, names, marked_ns.tolist()))
        session.add_device("glasses", Device([gaze, events])).write(glasses())
        session.add_device("stranger", Device([gaze])).write(
            Item("gaze", time_ns, Gaze(1, 1)) for time_ns in TRUE_NS.tolist()
        )
    return Session(path)
