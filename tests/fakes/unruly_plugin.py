"""A one-file plugin with a sensor that misbehaves to order, and logs what it was asked to do."""

import os
import sys
import time
from pathlib import Path

import numpy as np

from deixis import Component, InputError, Options, hookimpl
from deixis.contracts.sensor import Alarm, Device, Sensor
from deixis.sessions import Gaze, Imu, Item, Mark, StreamInfo, host_ns

RATE_HZ = 50


class UnrulyOptions(Options):
    kinds: tuple[str, ...] = ("imu",)
    mute: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    useless: bool = False
    fault: str | None = None
    fault_at: int = 5
    """The tick of its first life at which `fault` happens."""
    ticks: int | None = None
    """It ends the take after this many."""
    marks: dict[int, str] = {}  # noqa: RUF012
    start_order: int = 0
    side_px: int = 16
    log: str | None = None


class Unruly(Sensor):
    def __init__(self, options):
        self.options, self.tick = options, 0

    def open(self, take):
        self.name, self.life = take.sensor, take.details.get("life", 0) + 1
        self.log(f"open {os.getpid()}")
        if self.options.fault == "unplugged":
            raise InputError("it is not plugged in.")
        rates_hz = dict.fromkeys(self.options.kinds, RATE_HZ) | {"audio": 160 * RATE_HZ}
        streams = [
            StreamInfo(kind, kind, "device", rates_hz[kind], kind not in self.options.optional)
            for kind in self.options.kinds
        ]
        return Device(streams, {"life": self.life}, self.options.start_order)

    def start(self):
        self.log("start")
        self.began_ns = host_ns()

    def read(self):
        if self.tick == self.options.ticks:
            return None
        time_ns = self.tick * 10**9 // RATE_HZ
        time.sleep(max(0, self.began_ns + time_ns - host_ns()) / 1e9)
        readings = [
            Item(kind, time_ns, self.data(kind), self.began_ns + time_ns)
            for kind in self.options.kinds
            if kind not in self.options.mute
        ]
        if self.tick in self.options.marks:
            readings.append(Mark(self.options.marks[self.tick], self.began_ns + time_ns))
        if self.life == 1 and self.tick >= self.options.fault_at:
            readings = self.misbehave(readings)
        self.tick += 1
        return readings

    def misbehave(self, readings):
        match self.options.fault, self.tick == self.options.fault_at:
            case "crash", _:
                time.sleep(0.2)  # lets the earlier ticks out of the queue
                os._exit(139)
            case "exit", _:
                sys.exit("the SDK gave up")
            case "raise", _:
                raise RuntimeError("USB reset")
            case "hang", _:
                time.sleep(600)
            case "silence", _:
                return []
            case "print", True:
                os.write(1, b"[info] an SDK's chatter\n")
            case "alarm", True:
                return [*readings, Alarm("the battery is low.")]
            case "malformed", True:
                bad = [Item("imu", 0, "no reading"), Item("imu", 2**70, self.data("imu"))]
                return [*bad, Item("audio", 0, None), Item("typo", 0, 1), *readings]
        return readings

    def data(self, kind):
        rng, side = np.random.default_rng(self.tick), self.options.side_px
        useful = not self.options.useless
        match kind:
            case "video":
                return rng.integers(0, 255, (side, side, 3), np.uint8) * useful
            case "depth":
                return rng.integers(500, 4000, (side, side), np.uint16) * useful
            case "audio":
                return rng.integers(-99, 99, (160, 2), np.int16) * useful
            case "gaze":
                return Gaze(1, 2, worn=useful)
        return Imu((self.tick, 0, 9.8), (0, 0, 0))

    def hear(self, mark):
        self.log(f"hear {mark.name}")

    def stop(self):
        if self.options.fault == "never stops":
            time.sleep(600)
        self.log("stop")
        return ()

    def log(self, line):
        if self.options.log:
            with Path(self.options.log).open("a") as file:
                file.write(f"{self.name} {line}\n")


@hookimpl
def deixis_sensors():
    return [Component("unruly", Unruly, UnrulyOptions)]
