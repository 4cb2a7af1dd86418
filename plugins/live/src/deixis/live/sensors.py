"""The spec's sensors as a feed. Nothing is stored."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event

from deixis.contracts.sensor import Alarm
from deixis.kit.progress import warn
from deixis.live.feed import Feed, FeedItem
from deixis.recorder.rig import Rig
from deixis.sessions.items import HOST, Item, host_ns
from deixis.spec.study import RecordSection

__all__ = ["from_sensors"]

WINDOW_NS = 2_000_000_000
MAX_WAITING = 2000
"""Items, which the reader takes at once. Should it ever stall, the oldest are dropped."""


class RunningOffset:
    """Host time less a device's time, by the quickest arrival of the last two to four seconds.

    That follows drift, and gets over a step or a restart.
    """

    def __init__(self) -> None:
        self._least_ns: dict[int, int] = {}

    def after(self, time_ns: int, arrival_ns: int) -> int:
        window, offset_ns = arrival_ns // WINDOW_NS, arrival_ns - time_ns
        self._least_ns = {w: ns for w, ns in self._least_ns.items() if w >= window - 1}
        self._least_ns[window] = min(self._least_ns.get(window, offset_ns), offset_ns)
        return min(self._least_ns.values())


@contextmanager
def from_sensors(section: RecordSection) -> Iterator[Feed]:
    """Opens the sensors. They start when the first item is asked for."""
    waiting: deque[tuple[Item, int]] = deque(maxlen=MAX_WAITING)
    arrived = Event()
    offsets: dict[str, RunningOffset] = defaultdict(RunningOffset)

    def deliver(sensor: str, readings: Sequence[object]) -> None:
        for reading in readings:
            if isinstance(reading, Item):
                waiting.append((reading, reading.arrival_ns or host_ns()))
            elif isinstance(reading, Alarm):
                warn(f"{sensor}: {reading.message}")
        arrived.set()

    def on_host_clock(item: Item, arrival_ns: int) -> FeedItem:
        info = streams[item.stream]
        if info.clock == HOST:
            return FeedItem(item.stream, item.time_ns, item.data, item.time_ns)
        whole_ns = item.time_ns
        if info.kind == "audio" and info.rate_hz:
            whole_ns += round(len(item.data) * 1e9 / info.rate_hz)
        offset_ns = offsets[info.clock].after(whole_ns, arrival_ns)
        return FeedItem(item.stream, item.time_ns + offset_ns, item.data, item.time_ns)

    def items() -> Iterator[FeedItem]:
        rig.start(deliver)
        while not rig.wait(0) or waiting:
            arrived.wait(0.1)
            arrived.clear()
            while waiting:
                item, arrival_ns = waiting.popleft()
                if item.stream in streams:
                    yield on_host_clock(item, arrival_ns)

    with Rig(section) as rig:
        streams = rig.streams
        yield Feed(streams, items())
