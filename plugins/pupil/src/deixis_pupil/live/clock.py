"""Measures the phone's clock against the host's, and logs marks on the phone in its own time.

The time echo is a TCP service: it answers any 8 bytes with the same 8, then its Unix time in whole
milliseconds. Each round trip is stored, so that drift and steps can be fitted afterwards.
"""

import asyncio
import struct
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress

from deixis import InputError
from deixis.sessions import Mark, Probe, host_ns
from deixis_pupil.glasses import CLOCK
from deixis_pupil.live.phone import RETRY_S, Phone

PROBE_EVERY_S = 0.1
ECHO_TIMEOUT_S = 2
RECENT_PROBES = 10
HALF_MS_NS = 500_000


class PhoneClock:
    def __init__(self, phone: Phone, emit: Callable[[Probe], None]) -> None:
        self._phone, self._emit = phone, emit
        self._recent: deque[Probe] = deque(maxlen=RECENT_PROBES)
        self.marks: asyncio.Queue[tuple[Mark, int | None]] = asyncio.Queue()

    def hear(self, mark: Mark) -> None:
        phone_ns = None
        if self._recent:
            best = min(self._recent, key=lambda probe: probe.received_ns - probe.sent_ns)
            phone_ns = best.time_ns + mark.time_ns - (best.sent_ns + best.received_ns) // 2
        self.marks.put_nowait((mark, phone_ns))

    async def forward_marks(self) -> None:
        """A mark that carries its time can wait for the phone to come back."""
        while True:
            mark, phone_ns = await self.marks.get()
            while not await self._logged(mark, phone_ns) and phone_ns is not None:
                await asyncio.sleep(RETRY_S)
            self.marks.task_done()

    async def probe(self) -> None:
        while True:
            with suppress(InputError, OSError, EOFError):
                if not (port := (await self._phone.status()).phone.time_echo_port):
                    return
                await self._echo(port)
            await asyncio.sleep(RETRY_S)

    async def _logged(self, mark: Mark, phone_ns: int | None) -> bool:
        sent_ns = host_ns()
        try:
            logged_ns = await self._phone.send_event(mark.name, phone_ns)
        except InputError:
            return False
        if phone_ns is None:  # an old app has no time echo, but stamping a mark is a round trip too
            self._emit(Probe(CLOCK, logged_ns, sent_ns, host_ns()))
        return True

    async def _echo(self, port: int) -> None:
        async with asyncio.timeout(ECHO_TIMEOUT_S):
            reader, writer = await asyncio.open_connection(self._phone.host, port)
        with closing(writer):
            while True:
                async with asyncio.timeout(ECHO_TIMEOUT_S):
                    sent_ns = host_ns()
                    writer.write(struct.pack("!Q", sent_ns // 10**6))
                    reply = await reader.readexactly(16)
                    received_ns = host_ns()
                echoed_ms, phone_ms = struct.unpack("!QQ", reply)
                if echoed_ms != sent_ns // 10**6:
                    return
                # The phone rounds down, so the middle of that millisecond is the best guess.
                self._recent.append(
                    Probe(CLOCK, phone_ms * 10**6 + HALF_MS_NS, sent_ns, received_ns)
                )
                self._emit(self._recent[-1])
                await asyncio.sleep(PROBE_EVERY_S)
