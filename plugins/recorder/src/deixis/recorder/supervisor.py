"""Sees one sensor through a take, and restarts it when it crashes or hangs."""

import sys
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace
from threading import Event, Thread
from typing import Any

import cloudpickle

from deixis.contracts.sensor import Alarm, Details, Device, Reading, Take
from deixis.recorder.process import SensorFailed, SensorProcess
from deixis.sessions.items import Item, Restart
from deixis.spec.study import RecordSection

RETRY_S = 0.25
MAX_RETRY_S = 2.0
"""Each try starts a Python, so an unplugged device must not be tried without a pause."""

Subscriber = Callable[[str, list[Reading | Restart]], None]
"""Called with a sensor's name and its latest readings, on that sensor's thread."""


class Supervisor(Thread):
    """`opened` and `started` are also set when it has failed, or was stopped."""

    def __init__(
        self,
        take: Take,
        section: RecordSection,
        deliver: Subscriber,
        end: Callable[[], None],
        spares: dict[str, SensorProcess] | None,
    ) -> None:
        super().__init__(name=take.sensor, daemon=True)
        self.take, self.section, self.part = take, section, section.sensors[take.sensor]
        self.device = Device([])
        self.opened, self.go, self.started, self.stopping = Event(), Event(), Event(), Event()
        self.failure: Exception | None = None
        self.restarting = False
        self.dropped = Counter[str]()
        self.log: deque[str] = deque(maxlen=200)
        self._deliver, self._end, self._spares = deliver, end, spares
        self._details: dict[str, Any] = {}
        self._retry_s, self._last_failure = RETRY_S, ""
        spare = spares.pop(self.name, None) if spares else None
        self._process = spare or SensorProcess()
        self._process.log = self.log

    def tell(self, *command: Any) -> None:
        self._process.send(*command)

    def stop(self) -> None:
        self.stopping.set()
        self.go.set()
        if not self.opened.is_set():
            self._process.kill()
        self.tell("stop")

    def run(self) -> None:
        try:
            while not self._attempt() and not self.stopping.wait(self._retry_s):
                self._retry_s = min(2 * self._retry_s, MAX_RETRY_S)
                self._process = SensorProcess()
                self._process.log = self.log
        except Exception as error:
            self.failure = error
            self._process.close()
            self._end()
        finally:
            self.opened.set()
            self.started.set()

    def _attempt(self) -> bool:
        """False if the sensor failed and is to be restarted."""
        try:
            self._open()
            self._relay()
        except SensorFailed as failure:
            self._process.close()
            if not self.started.is_set() and self.stopping.is_set():
                return True
            if not self.started.is_set() or not self.take.realtime:
                raise
            if not self.restarting:
                verb = "failed while stopping" if self.stopping.is_set() else "was restarted"
                self._deliver(self.name, [Alarm(f"{verb}: {failure}")])
            elif str(failure) != self._last_failure:
                self.log.append(str(failure))
            self.restarting, self._last_failure = True, str(failure)
            return False
        if self._spares is None:
            self._process.close()
        else:
            self._spares[self.name] = self._process
        return True

    def _open(self) -> None:
        take = replace(self.take, details=self._details)
        self.tell("open", sys.path, cloudpickle.dumps(self.part), take, self.section.queue_mb * 1e6)
        _, device = self._process.receive(self.section.start_timeout_s if take.realtime else None)
        self._details |= device.details
        if self.restarting:
            self._deliver(self.name, [Restart(), Details(device.details)])
        else:
            self.device = device
        self.opened.set()
        self.go.wait()
        self.tell("stop" if self.stopping.is_set() else "start")

    def _relay(self) -> None:
        patient_s = timeout_s = self.section.start_timeout_s
        must_deliver = any(each.required and each.regular for each in self.device.streams)
        heard_s, has_delivered = time.monotonic(), self.restarting
        while True:
            match self._process.receive(timeout_s if self.take.realtime else None):
                case ("started",):
                    timeout_s, self.restarting = self.section.hang_timeout_s, False
                    self.started.set()
                case ("readings", readings, dropped):
                    self.dropped.update(dropped)
                    for reading in readings:
                        if isinstance(reading, Details):
                            self._details |= reading.details
                    if readings:
                        self._deliver(self.name, readings)
                    if dropped or any(isinstance(reading, Item) for reading in readings):
                        heard_s, has_delivered, self._retry_s = time.monotonic(), True, RETRY_S
                    elif must_deliver and has_delivered and time.monotonic() - heard_s > patient_s:
                        raise SensorFailed(f"it delivered nothing for {patient_s:g} s.")
                case ("ended",):
                    must_deliver = False
                    self._end()
                case ("stopping",):
                    timeout_s, must_deliver = patient_s, False
                case ("closed",):
                    return
