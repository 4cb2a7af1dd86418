"""Holds a stream's newest frame, undecoded: older ones are dropped, never queued."""

from collections.abc import Callable, Sequence
from functools import partial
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
            return partial(_last_frame, tuple(self._packets))
        return data if callable(data) else lambda: data


def _last_frame(packets: Sequence[Packet]) -> NDArray[Any] | None:
    decoder, frame = Decoder(), None
    for packet in packets:
        frame = decoder.decode(packet)
    return frame
