"""One RTSP stream as ordered packets in the phone's time.

A packet's RTP timestamp is a 32-bit count of ticks. A sender report pairs one such count with the
phone's clock. Pupil's own streamers drop what precedes the first report, mistime packets when the
count wraps, and hide losses and errors, so this builds on the RTSP reader underneath them.
"""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from aiortsp.rtcp.parser import SR  # type: ignore[import-untyped]
from aiortsp.rtsp.reader import RTSPReader  # type: ignore[import-untyped]

from deixis.sessions import host_ns

REORDER_PACKETS = 32
"""A packet counts as lost once this many later ones are waiting for it."""
MAX_LATE_PACKETS = 200
"""A number further back than this means that the phone began counting anew."""
MAX_UNTIMED_PACKETS = 20_000
QUIET = 60
"""A log level above all others: faults reach the operator as alarms instead."""


class RtpPacket(NamedTuple):
    payload: bytes
    ticks: int
    marker: bool
    arrival_ns: int
    after_loss: bool = False
    time_ns: int = 0


def wrapped(difference: int, bits: int) -> int:
    """The difference of two counters that wrap, as the signed number nearest to zero."""
    half = 1 << bits - 1
    return (difference + half) % (2 * half) - half


class Reorderer:
    """Puts packets back in the order of their sequence numbers, and drops repeated ones."""

    def __init__(self) -> None:
        self._next: int | None = None
        self._waiting: dict[int, RtpPacket] = {}

    def add(self, sequence: int, packet: RtpPacket) -> list[RtpPacket]:
        if self._next is None:
            self._next = sequence
        if (ahead := (sequence - self._next) % 2**16) < 2**16 - MAX_LATE_PACKETS:
            self._waiting[self._next + ahead] = packet
        return self.release(keep=REORDER_PACKETS)

    def release(self, keep: int) -> list[RtpPacket]:
        released = []
        while self._next in self._waiting or len(self._waiting) > keep:
            first = min(self._waiting)
            released.append(self._waiting.pop(first)._replace(after_loss=first != self._next))
            self._next = first + 1
        return released


class RtpStream(RTSPReader):  # type: ignore[misc]
    def __init__(
        self, url: str, is_video: bool, timeout_s: float, deliver: Callable[[RtpPacket], None]
    ) -> None:
        # Pupil's client names no media type for gaze and IMU; a phone expects the same requests.
        media_type = "video" if is_video else None
        super().__init__(url, timeout=timeout_s, log_level=QUIET, media_type=media_type)
        self.attributes: Mapping[str, Any] = {}
        """The stream's part of the session description."""
        self._deliver = deliver
        self._order = Reorderer()
        self._untimed: deque[RtpPacket] = deque(maxlen=MAX_UNTIMED_PACKETS)
        self._report: SR | None = None

    async def run(self) -> None:
        """Delivers packets until the connection ends or falls silent."""
        try:
            await self.run_stream()
        finally:
            self._untimed.extend(self._order.release(keep=0))
            self._deliver_timed()

    def on_ready(self, connection: Any, transport: Any, session: Any) -> None:
        super().on_ready(connection, transport, session)
        self.attributes = (session.sdp.get_media("video") or session.sdp["medias"][0])["attributes"]

    def handle_rtp(self, rtp: Any) -> None:
        if rtp.pt == self.attributes["rtpmap"]["pt"]:
            packet = RtpPacket(bytes(rtp.data), rtp.ts, bool(rtp.m), host_ns())
            self._untimed.extend(self._order.add(rtp.seq, packet))
            self._deliver_timed()

    def handle_rtcp(self, rtcp: Any) -> None:
        self._report = next((each for each in rtcp.packets if isinstance(each, SR)), self._report)
        self._deliver_timed()

    def _deliver_timed(self) -> None:
        while self._report and self._untimed:
            packet = self._untimed.popleft()
            ticks = wrapped(packet.ticks - self._report.ts, 32)
            since_report_ns = ticks * 10**9 // self.attributes["rtpmap"]["clockRate"]
            self._deliver(packet._replace(time_ns=round(self._report.ntp * 1e9) + since_report_ns))
