"""Holds a stream's newest frame, undecoded: older ones are dropped, never queued."""

from collections.abc import Callable, Sequence
from functools import partial
from threading import Lock
from typing import Any

from numpy.typing import NDArray

from deixis.sessions.frames import Decoder
from deixis.sessions.items import Packet

STALE_NS = 1_000_000_000
MAX_PACKETS = 1800
"""H.264 is kept back to its last keyframe, which is at most this far."""

Frame = Callable[[], NDArray[Any] | None]
"""Gives the pixels, or None if they can't be decoded."""


class NewestFrame:
    def __init__(self) -> None:
        self.time_ns = 0
        self._data: Any = None
        self._packets: list[Packet] = []
        self._decoder = _RunningDecoder()

    def put(self, time_ns: int, data: Any) -> None:
        if isinstance(data, Packet):
            if data.keyframe:
                self._packets = []
            elif not 0 < len(self._packets) < MAX_PACKETS:
                return
            self._packets.append(data)
        self.time_ns, self._data = time_ns, data

    def take(self, now_ns: int) -> Frame | None:
        """None if the stream has gone silent."""
        data = self._data
        if data is None or now_ns - self.time_ns > STALE_NS:
            return None
        if isinstance(data, Packet):
            return partial(self._decoder.last_frame, tuple(self._packets))
        return data if callable(data) else lambda: data


class _RunningDecoder:
    """Goes on from the frame asked for last, if it can, and not from the keyframe again."""

    def __init__(self) -> None:
        self._lock, self._decoder = Lock(), Decoder()
        self._done: Sequence[Packet] = ()
        self._frame: NDArray[Any] | None = None

    def last_frame(self, packets: Sequence[Packet]) -> NDArray[Any] | None:
        with self._lock:
            if not 0 < len(self._done) <= len(packets) or self._done[0] is not packets[0]:
                self._decoder, self._done = Decoder(), ()
            for packet in packets[len(self._done) :]:
                self._frame = self._decoder.decode(packet)
            self._done = packets
            return self._frame
