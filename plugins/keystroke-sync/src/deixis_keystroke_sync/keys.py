"""The `keystroke` sensor: the operator's keys become marks."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from deixis.contracts.sensor import Device, Reading, Sensor, Take
from deixis.sessions import Mark, StreamInfo, host_ns
from deixis_keystroke_sync import KeystrokeSensorOptions

# A terminal doesn't say when a key goes up. A held key comes once, again after a delay, and from
# then on quickly; so a key that comes twice counts only if no quick third follows.
REPEAT_DELAY_NS = 1_100_000_000
REPEAT_PERIOD_NS = 150_000_000
POLL_S = 0.01


class _Press(NamedTuple):
    key: str
    time_ns: int


class Keystroke(Sensor):
    def __init__(self, options: KeystrokeSensorOptions) -> None:
        self.options = options
        self._last: _Press | None = None
        self._doubtful: _Press | None = None
        self._marks: list[Mark] = []
        self._inside = self._quit = False

    def open(self, take: Take) -> Device:
        keys = (
            f"Space starts and ends an interaction, {self.options.canonical_key.upper()} marks a "
            f"canonical moment, {self.options.discard_key.upper()} discards the last interaction, "
            f"{self.options.quit_key.upper()} quits."
        )
        return Device([StreamInfo("marks", "events")], {"keys": keys})

    def press(self, key: str, time_ns: int) -> None:
        last, press = self._last, _Press(key.lower(), time_ns)
        self._last = press
        pause_ns = time_ns - last.time_ns if last and last.key == press.key else REPEAT_DELAY_NS
        if pause_ns < REPEAT_PERIOD_NS:
            self._doubtful = None
            return
        self._settle()
        if pause_ns < REPEAT_DELAY_NS:
            self._doubtful = press
        else:
            self._accept(press)

    def read(self) -> Iterable[Reading] | None:
        if self._doubtful and host_ns() - self._doubtful.time_ns > REPEAT_PERIOD_NS:
            self._settle()
        if not self._marks:
            if self._quit:
                return None
            time.sleep(POLL_S)
        marks, self._marks = self._marks, []
        return marks

    def stop(self) -> Iterable[Reading]:
        self._settle()
        return self._marks

    def _settle(self) -> None:
        press, self._doubtful = self._doubtful, None
        if press:
            self._accept(press)

    def _accept(self, press: _Press) -> None:
        names = []
        if self._quit:
            return
        if press.key == " ":
            names, self._inside = ["end" if self._inside else "start"], not self._inside
        elif press.key == self.options.canonical_key.lower():
            names = ["canonical"]
        elif press.key == self.options.discard_key.lower():
            names, self._inside = ["end", "discard"] if self._inside else ["discard"], False
        elif press.key == self.options.quit_key.lower():
            self._quit = True
        self._marks += [Mark(name, press.time_ns) for name in names]
