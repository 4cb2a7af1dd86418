"""The bounded queue between a sensor and the recorder, in the sensor's process."""

import pickle
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import suppress
from threading import Condition, Thread
from typing import IO, Any

from deixis.contracts.sensor import Reading
from deixis.sessions.items import Item, Packet
from deixis.sessions.storage import FRAME_KINDS

UNHURRIED_BYTES = 1 << 23
"""Enough to keep both processes busy when the sensor can wait."""


class Outbox:
    """Past the limit, frames are dropped; past twice that, all items but events."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self._messages: deque[bytes] = deque()
        self._bytes = 0
        self._changed = Condition()
        self.expect({}, 0, realtime=True)
        Thread(target=self._pump, daemon=True).start()

    def expect(self, kinds: dict[str, str], limit_bytes: float, realtime: bool) -> None:
        self._kinds, self._limit_bytes, self._realtime = kinds, limit_bytes, realtime
        self._broken: set[str] = set()

    def send(self, *message: Any) -> None:
        # Pickled at once, so a sensor may reuse its buffers.
        pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        with self._changed:
            self._messages.append(pickled)
            self._bytes += len(pickled)
            self._changed.notify_all()

    def send_readings(self, readings: Iterable[Reading]) -> None:
        if not self._realtime:
            self.drain(UNHURRIED_BYTES)
        kept, dropped = [], Counter[str]()
        for reading in readings:
            if self._realtime and isinstance(reading, Item) and self._drops(reading):
                dropped[reading.stream] += 1
            else:
                kept.append(reading)
        self.send("readings", kept, dict(dropped))

    def drain(self, to_bytes: int = 0) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._bytes <= to_bytes)

    def _drops(self, item: Item) -> bool:
        kind = self._kinds.get(item.stream)
        if kind not in FRAME_KINDS:
            return kind != "events" and self._bytes > 2 * self._limit_bytes
        # After a lost H.264 packet, nothing can be decoded until the next keyframe.
        is_whole = not isinstance(item.data, Packet) or item.data.keyframe
        if self._bytes > self._limit_bytes:
            self._broken.add(item.stream)
        elif is_whole:
            self._broken.discard(item.stream)
        return item.stream in self._broken

    def _pump(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._messages)
                message = self._messages.popleft()
            with suppress(OSError):  # the recorder has died, which the worker learns by itself
                self._pipe.write(message)
                self._pipe.flush()
            with self._changed:
                self._bytes -= len(message)
                self._changed.notify_all()
