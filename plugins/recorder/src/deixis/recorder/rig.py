"""A spec's sensors, running. It stores nothing.

with Rig(spec.sections.record) as rig:
    rig.start(lambda sensor, readings: ...)
    while not rig.wait(0.1):
        ...
"""

from itertools import groupby
from threading import Event
from typing import Self

from deixis.contracts.sensor import Device, Reading, Take
from deixis.kit.errors import InputError
from deixis.kit.progress import say
from deixis.recorder.process import SensorFailed, SensorProcess
from deixis.recorder.supervisor import Subscriber, Supervisor
from deixis.sessions.items import Mark, Restart, StreamInfo
from deixis.spec.study import RecordSection


def is_simulated(section: RecordSection) -> bool:
    return any("simulated" in part.component.offers for part in section.sensors.values())


class Rig:
    """Entering opens every sensor, and leaving stops them. Names of streams and clocks are full."""

    def __init__(
        self,
        section: RecordSection,
        session: str = "live",
        participant: str = "",
        realtime: bool = True,
        spares: dict[str, SensorProcess] | None = None,
    ) -> None:
        """Given `spares`, it takes its processes from there and leaves them there afterwards."""
        self.section, self._spares = section, spares
        self._takes = [Take(session, participant, name, realtime) for name in section.sensors]
        self.sensors: list[Supervisor] = []
        self._subscribers: tuple[Subscriber, ...] = ()
        self._ended = Event()

    def __enter__(self) -> Self:
        try:
            for take in self._takes:
                sensor = Supervisor(take, self.section, self._deliver, self.end, self._spares)
                self.sensors.append(sensor)
                sensor.start()
            for sensor in self.sensors:
                sensor.opened.wait()
            self.raise_failures()
            self._refuse_shared_names()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def devices(self) -> dict[str, Device]:
        return {sensor.name: sensor.device for sensor in self.sensors}

    @property
    def streams(self) -> dict[str, StreamInfo]:
        return {each.name: each for sensor in self.sensors for each in sensor.device.streams}

    @property
    def wants_keys(self) -> bool:
        return any("keys" in part.component.offers for part in self.section.sensors.values())

    def start(self, *subscribers: Subscriber) -> None:
        """Returns when every sensor has started. A subscriber that raises ends the take."""
        self._subscribers = subscribers
        in_order = sorted(self.sensors, key=lambda sensor: sensor.device.start_order)
        for _, group in groupby(in_order, lambda sensor: sensor.device.start_order):
            together = list(group)
            for sensor in together:
                sensor.go.set()
            for sensor in together:
                sensor.started.wait()
            self.raise_failures()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Whether the take has ended. Shows what sensors printed, and raises what ended it."""
        ended = self._ended.wait(timeout_s)
        self._show_logs()
        self.raise_failures()
        return ended

    def end(self) -> None:
        """Makes `wait` return True."""
        self._ended.set()

    def press(self, key: str, time_ns: int) -> None:
        for sensor in self.sensors:
            if "keys" in sensor.part.component.offers:
                sensor.tell("press", key, time_ns)

    def stop(self) -> None:
        """Returns when subscribers have had the last readings and the devices are let go."""
        for sensor in self.sensors:
            sensor.stop()
        for sensor in self.sensors:
            sensor.join()
        self._show_logs()

    def raise_failures(self) -> None:
        failures = [(sensor, sensor.failure) for sensor in self.sensors if sensor.failure]
        for _, failure in failures:
            if not isinstance(failure, SensorFailed):
                raise failure
        problems = [f"{sensor.name} ({sensor.part.name}): {why}" for sensor, why in failures]
        if any(isinstance(why, SensorFailed) and why.explained for _, why in failures):
            raise InputError(*problems)
        if problems:
            raise ChildProcessError("\n".join(problems))

    def _deliver(self, name: str, readings: list[Reading | Restart]) -> None:
        for reading in readings:
            if isinstance(reading, Mark):
                for sensor in self.sensors:
                    sensor.tell("hear", reading)
        for subscriber in self._subscribers:
            subscriber(name, readings)

    def _show_logs(self) -> None:
        for sensor in self.sensors:
            while sensor.log:
                say(f"{sensor.name}: {sensor.log.popleft()}")

    def _refuse_shared_names(self) -> None:
        names = [each.name for sensor in self.sensors for each in sensor.device.streams]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise InputError(f"Two sensors give {', '.join(twice)}. Rename or remove one of them.")
