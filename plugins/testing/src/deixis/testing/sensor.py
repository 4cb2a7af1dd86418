"""Checks a sensor against `deixis.contracts.sensor`."""

import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from deixis.contracts.sensor import Device, Reading, Sensor, Take
from deixis.sessions.items import HOST, Item, Mark, Probe, host_ns, qualified
from deixis.sessions.reader import Session
from deixis.sessions.writer import SessionWriter

__all__ = ["check_sensor"]

NAME = "checked"


def check_sensor(build: Callable[[], Sensor], seconds: float = 1, patience_s: float = 10) -> None:
    """Records from the sensor for `seconds`, or until each required stream has delivered.

    No call may take longer than `patience_s`.
    """
    take = _Take(build, seconds, patience_s)
    Thread(target=take.run, daemon=True).start()
    while True:
        try:
            device, readings = take.outcome.result(0.05)
            break
        except TimeoutError:
            if take.outcome.done():
                raise
            step, since_s = take.step
            assert time.monotonic() - since_s < patience_s, (
                f"`{step}` must return, but it was still running after {patience_s:g} s"
            )
    assert not (missing := _awaited(device, readings)), f"{missing} delivered nothing"
    _check_host_times(device, readings, take.began_ns)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            with SessionWriter.create(Path(folder, "session"), "P01", simulated=True) as session:
                session.add_device(NAME, device).write(readings)
        except (TypeError, ValueError) as error:
            raise AssertionError(f"its readings must fit its streams: {error}") from error
        check_times_rise(Session(session.path))


def check_times_rise(session: Session) -> None:
    for stream in session.streams.values():
        for before, after in pairwise(zip(stream.segments, stream.times_ns, strict=True)):
            assert after >= before, (
                f"time went backwards in {stream.name}, from {before[1]} to {after[1]}"
            )


def _awaited(device: Device, readings: list[Reading]) -> str:
    heard = {qualified(NAME, each.stream) for each in readings if isinstance(each, Item)}
    required = [each.name for each in device.streams if each.required and each.regular]
    return ", ".join(name for name in required if qualified(NAME, name) not in heard)


def _check_host_times(device: Device, readings: list[Reading], began_ns: int) -> None:
    on_host = {qualified(NAME, each.name) for each in device.streams if each.clock == HOST}
    host_times_ns = defaultdict(list)
    for reading in readings:
        if isinstance(reading, Item):
            assert hasattr(reading.time_ns, "__index__"), "`time_ns` must be an integer"
            if qualified(NAME, reading.stream) in on_host:
                host_times_ns[f"the times of {reading.stream}"].append(reading.time_ns)
            if reading.arrival_ns is not None:
                host_times_ns[f"the arrivals of {reading.stream}"].append(reading.arrival_ns)
        elif isinstance(reading, Mark):
            host_times_ns["marks"].append(reading.time_ns)
        elif isinstance(reading, Probe):
            assert reading.sent_ns <= reading.received_ns, "a probe came back before it was sent"
            host_times_ns["probes"].append(reading.sent_ns)
    margin_ns = 60 * 10**9
    for what, times_ns in host_times_ns.items():
        assert began_ns - margin_ns < times_ns[0] < host_ns() + margin_ns, (
            f"{what} must come from `host_ns()`"
        )


class _Take:
    """Calls the sensor from one thread, as the recorder does, and notes which call is running."""

    def __init__(self, build: Callable[[], Sensor], seconds: float, patience_s: float) -> None:
        self.build, self.seconds, self.patience_s = build, seconds, patience_s
        self.outcome: Future[tuple[Device, list[Reading]]] = Future()
        self.began_ns = host_ns()
        self._enter("__init__")

    def run(self) -> None:
        try:
            with closing(self.build()):
                self._enter("close")  # as after a failure in `open`
            with closing(self.build()) as sensor:
                recorded = self._record(sensor)
                self._enter("close")
            self.outcome.set_result(recorded)
        except BaseException as error:
            failure = AssertionError(f"`{self.step[0]}` raised {error!r}")
            failure.__cause__ = error
            self.outcome.set_exception(failure)

    def _record(self, sensor: Sensor) -> tuple[Device, list[Reading]]:
        self._enter("open")
        device = sensor.open(Take("P01-01", "P01", NAME))
        self._enter("start")
        sensor.start()
        self._enter("hear")
        sensor.hear(Mark("start", host_ns()))
        readings: list[Reading] = []
        began_s = time.monotonic()
        while (passed_s := time.monotonic() - began_s) < self.seconds or (
            passed_s < self.patience_s and _awaited(device, readings)
        ):
            self._enter("read")
            if (found := sensor.read()) is None:
                break
            readings += _sent(found)
            time.sleep(0.001)
        self._enter("stop")
        return device, readings + _sent(sensor.stop())

    def _enter(self, step: str) -> None:
        self.step = step, time.monotonic()


def _sent(readings: Iterable[Reading]) -> list[Reading]:
    """As they would reach the recorder from the sensor's process."""
    return list(pickle.loads(pickle.dumps(list(readings))))
