"""A one-file plugin whose sensors deliver made-up data at a real rig's sizes and rates.

Like a device, each has a short buffer: what isn't read in time is lost, and shows as a gap.
"""

import io
import time

import numpy as np
from PIL import Image

from deixis import Component, Options, hookimpl
from deixis.contracts.sensor import Device, Sensor
from deixis.sessions import Gaze, Imu, Item, Packet, StreamInfo, host_ns

BUFFER_NS = 250_000_000
POLL_S = 0.01
ITEMS_HZ = {"video": 30, "depth": 30, "infrared": 30, "imu": 1600, "gaze": 200, "audio": 50}
AUDIO_HZ = 48_000


def examples(kind):
    """A few items, with a sensor's noise so that they compress no better than real ones."""
    rng = np.random.default_rng(0)
    match kind:
        case "video":
            coarse = Image.fromarray(rng.integers(0, 240, (54, 96, 3), np.uint8))
            image = coarse.resize((1920, 1080)) + rng.integers(0, 12, (1080, 1920, 1), np.uint8)
            Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=90)
            return [Packet("mjpeg", file.getvalue())]
        case "depth" | "infrared":
            slope = np.linspace(800, 4000, 640) + np.linspace(0, 500, 576)[:, None]
            noise = 5 if kind == "depth" else 30
            return list(rng.normal(slope, noise, (4, 576, 640)).astype(np.uint16))
        case "audio":
            return list(rng.integers(-500, 500, (4, AUDIO_HZ // ITEMS_HZ[kind], 7), np.int16))
        case "gaze":
            return [Gaze(*rng.uniform(0, 1000, 2).tolist()) for _ in range(64)]
    return [Imu(*map(tuple, rng.normal(size=(2, 3)).tolist())) for _ in range(64)]


class PacedOptions(Options):
    kinds: tuple[str, ...]


class Paced(Sensor):
    def __init__(self, options):
        self.kinds = options.kinds

    def open(self, take):
        self.examples = {kind: examples(kind) for kind in self.kinds}
        rates_hz = ITEMS_HZ | {"audio": AUDIO_HZ}
        return Device([StreamInfo(kind, kind, "device", rates_hz[kind]) for kind in self.kinds])

    def start(self):
        self.began_ns, self.taken = host_ns(), dict.fromkeys(self.kinds, 0)

    def read(self):
        time.sleep(POLL_S)
        now_ns, items = host_ns(), []
        for kind, data in self.examples.items():
            rate_hz, passed_ns = ITEMS_HZ[kind], now_ns - self.began_ns
            oldest = max(self.taken[kind], (passed_ns - BUFFER_NS) * rate_hz // 10**9)
            self.taken[kind] = passed_ns * rate_hz // 10**9
            items += (
                Item(kind, number * 10**9 // rate_hz, data[number % len(data)], now_ns)
                for number in range(oldest, self.taken[kind])
            )
        return items


@hookimpl
def deixis_sensors():
    return [Component("paced", Paced, PacedOptions)]
