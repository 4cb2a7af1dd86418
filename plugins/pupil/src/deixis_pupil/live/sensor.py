"""The sensor contract, over an event loop that receives while the recorder does other things."""

import asyncio
from collections.abc import Coroutine
from queue import SimpleQueue
from threading import Thread
from time import sleep
from typing import Any, TypeVar

from deixis.contracts.sensor import Device, Reading, Sensor, Take
from deixis.sessions import Mark
from deixis_pupil import PupilSensorOptions
from deixis_pupil.live.capture import Capture
from deixis_pupil.live.phone import Phone, discover

T = TypeVar("T")

BATCH_S = 0.02


class Pupil(Sensor):
    def __init__(self, options: PupilSensorOptions) -> None:
        self._options = options
        self._readings: SimpleQueue[Reading] = SimpleQueue()
        self._thread: Thread | None = None

    def open(self, take: Take) -> Device:
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._capture: Capture | None = None
        self._thread = Thread(target=self._serve, name="pupil", daemon=True)
        self._thread.start()
        return self._run(self._open(take))

    def start(self) -> None:
        assert self._capture
        self._run(self._capture.start())

    def read(self) -> list[Reading]:
        sleep(BATCH_S)
        return self._unread()

    def hear(self, mark: Mark) -> None:
        assert self._capture
        self._loop.call_soon_threadsafe(self._capture.clock.hear, mark)

    def stop(self) -> list[Reading]:
        if self._capture:
            self._run(self._capture.stop())
        return self._unread()

    def close(self) -> None:
        if thread := self._thread:
            self._thread = None
            try:
                if self._capture:
                    self._run(self._capture.close())
            finally:
                self._loop.call_soon_threadsafe(self._closing.set)
                thread.join()

    async def _open(self, take: Take) -> Device:
        phone = Phone(self._options.address or await discover(), self._options.timeout_s)
        self._capture = Capture(phone, self._options, self._readings.put)
        return await self._capture.open(take)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _unread(self) -> list[Reading]:
        return [self._readings.get() for _ in range(self._readings.qsize())]
