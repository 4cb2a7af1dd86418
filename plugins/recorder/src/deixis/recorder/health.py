"""Watches the streams as they come, for those that fall silent or carry nothing of use."""

import io
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from deixis.contracts.sensor import Alarm, Reading
from deixis.sessions.items import HOST, Item, Mark, Packet, Restart, StreamInfo, host_ns
from deixis.sessions.storage import FRAME_KINDS

SILENT_S = 2.0
USELESS_S = 3.0
LOOK_EVERY_S = 0.25
RATE_OVER_S = 2.0
TOLERATED = 0.1
"""The part of a take for which a stream may be useless, and of its frames that may be missing."""


def host_s() -> float:
    return host_ns() / 1e9


def _is_black(data: Any) -> bool:
    if isinstance(data, Packet):
        if data.codec != "mjpeg":
            return False
        with Image.open(io.BytesIO(data.payload)) as image:
            image.draft("L", (1, 1))
            return bool(np.asarray(image).max() < 20)
    return bool(data[::8, ::8].max() < 20)


USELESS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "video": (_is_black, "is black (is the lens covered?)"),
    "depth": (
        lambda depth_mm: np.mean(depth_mm[::4, ::4] == 0) > 0.95,
        "is blank (sunlight, or nothing in range?)",
    ),
    "gaze": (lambda gaze: not gaze.worn, "says that the glasses are not worn"),
    "audio": (
        lambda block: np.ptp(block.astype(np.int32), axis=0).max() <= 1,
        "is flat (is the microphone muted or dead?)",
    ),
}


@dataclass
class StreamHealth:
    """Times are from `host_s`."""

    info: StreamInfo
    heard_s: float
    count: int = 0
    """Of items, or of an audio stream's frames."""
    missed: int = 0
    """Frames that the timestamps show to be missing."""
    rate_hz: float = 0
    silent_s: float = 0
    useless_s: float = 0
    useless_since_s: float | None = None
    _last_ns: int | None = None
    _came_s: float = 0
    _looked_s: float = 0
    _rated: tuple[float, int] | None = None

    @property
    def patience_s(self) -> float:
        return max(SILENT_S, 3 / (self.info.rate_hz or 30))

    def see(self, item: Item, now_s: float) -> None:
        # By the sensor's own stamp where it has one: an item that waited for the disk wasn't late.
        came_ns = item.time_ns if self.info.clock == HOST else item.arrival_ns
        came_s = now_s if came_ns is None else came_ns / 1e9
        if self.count and came_s - self._came_s > self.patience_s:
            self.silent_s += came_s - self._came_s
        self.heard_s, self._came_s = now_s, came_s
        self.count += len(item.data) if self.info.kind == "audio" else 1
        if self.info.kind in FRAME_KINDS and self.info.rate_hz:
            pause_s = 0 if self._last_ns is None else (item.time_ns - self._last_ns) / 1e9
            if 0 < pause_s < SILENT_S:  # a longer one is silence, or the clock's step
                self.missed += max(0, int(pause_s * self.info.rate_hz + 0.25) - 1)
            self._last_ns = item.time_ns
        if self.info.kind in USELESS and now_s - self._looked_s >= LOOK_EVERY_S:
            self._look(item, now_s)

    def alarm(self, now_s: float) -> str | None:
        if self.info.regular and now_s - self.heard_s > self.patience_s:
            return f"{self.info.name} is silent."
        if self.info.regular and self.count and self.heard_s - self._came_s > self.patience_s:
            return f"{self.info.name} is behind (is the disk or the computer too slow?)."
        if self.useless_since_s is not None and now_s - self.useless_since_s >= USELESS_S:
            return f"{self.info.name} {USELESS[self.info.kind][1]}."
        return None

    def measure_rate(self, now_s: float) -> None:
        if self._rated and now_s > self._rated[0]:
            if now_s - self._rated[0] < (RATE_OVER_S if self.rate_hz else RATE_OVER_S / 4):
                return
            self.rate_hz = (self.count - self._rated[1]) / (now_s - self._rated[0])
        self._rated = now_s, self.count

    def problems(self, ended_s: float, take_s: float) -> list[str]:
        name, found = self.info.name, []
        if not self.count:
            return [f"{name} is empty."] if self.info.regular else []
        tail_s = ended_s - self._came_s
        silent_s = self.silent_s + (tail_s if tail_s > self.patience_s else 0)
        if silent_s and self.info.regular:
            found.append(f"{name} was silent for {silent_s:.0f} s.")
        if self.useless_s > max(TOLERATED * take_s, min(USELESS_S, take_s / 2)):
            found.append(f"For {self.useless_s:.0f} s, {name} {USELESS[self.info.kind][1]}.")
        if self.missed > TOLERATED * (self.count + self.missed):
            found.append(f"{name} lacks {self.missed} of {self.count + self.missed} frames.")
        return found

    def _look(self, item: Item, now_s: float) -> None:
        useless = USELESS[self.info.kind][0](item.data)
        if useless and self.useless_since_s is not None:
            self.useless_s += min(now_s - self._looked_s, self.patience_s)
        self.useless_since_s = (self.useless_since_s or now_s) if useless else None
        self._looked_s = now_s


class Health:
    """A subscriber to a rig."""

    def __init__(self, streams: Mapping[str, StreamInfo]) -> None:
        self.streams = {name: StreamHealth(info, host_s()) for name, info in streams.items()}
        self.marks: list[Mark] = []
        self.reports: list[str] = []
        """Sensors' own alarms."""

    def __call__(self, sensor: str, readings: list[Reading | Restart]) -> None:
        now_s = host_s()
        for reading in readings:
            if isinstance(reading, Item) and reading.stream in self.streams:
                with suppress(Exception):  # malformed data is for the writer to report
                    self.streams[reading.stream].see(reading, now_s)
            elif isinstance(reading, Mark):
                self.marks.append(reading)
            elif isinstance(reading, Alarm):
                self.reports.append(f"{sensor}: {reading.message}")

    @property
    def awaited(self) -> list[str]:
        """The required streams that have yet to deliver."""
        return [
            name
            for name, each in self.streams.items()
            if each.info.required and each.info.regular and not each.count
        ]

    def alarms(self) -> list[str]:
        now_s = host_s()
        return [alarm for each in self.streams.values() if (alarm := each.alarm(now_s))]
