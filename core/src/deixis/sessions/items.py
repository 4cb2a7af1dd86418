"""What sensors and importers produce: streams of timestamped items, and evidence about clocks.

Every time is int64 nanoseconds on a named clock. `HOST` is the recording computer's monotonic
clock, which `host_ns()` reads.

The `data` of an item, by the kind of its stream:

    video             `Packet`, stored as it is; or (H, W, 3) uint8 RGB, stored as JPEG
    depth, infrared   (H, W) uint16; depth is in mm, and 0 means no reading
    audio             (frames, channels) int16, at the time of its first frame
    imu               `Imu`
    gaze              `Gaze`
    skeleton          a tuple of `Body`, empty when nobody is seen
    array             a NumPy array of numbers, of any shape, such as a point cloud
    events            the event's name
    any other kind    a mapping of names to numbers, texts or lists of numbers
"""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

HOST = "host"
"""The name of the recording computer's clock, which `host_ns` reads."""

host_ns = time.perf_counter_ns
"""`CLOCK_MONOTONIC` on Linux and the performance counter on Windows, in every process."""


def qualified(device: str, name: str) -> str:
    """What the session calls a device's stream or clock."""
    return name if "." in name or name == HOST else f"{device}.{name}"


@dataclass(frozen=True)
class StreamInfo:
    """A stream of one device. In the session it is `<device>.<name>`, on `<device>.<clock>`.

    A name or clock that has a dot already is kept, so one sensor may stand for several devices.
    """

    name: str
    kind: str
    clock: str = HOST
    rate_hz: float | None = None
    """The nominal rate, or an audio stream's sample rate; None for irregular streams."""
    required: bool = True
    """Whether a take is useless without it."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON facts about the stream. `camera` holds a `deixis.geometry.Camera` as JSON.
    A skeleton's `layout` is `kinect` (the default), `coco`, `mediapipe`, or its joints' names."""

    @property
    def regular(self) -> bool:
        """Whether silence on it means that something is wrong."""
        return self.kind in ("video", "depth", "infrared", "imu", "gaze") or bool(self.rate_hz)


class Item(NamedTuple):
    """One frame, block of sound or other reading of a stream."""

    stream: str
    time_ns: int
    """On the stream's own clock."""
    data: Any
    arrival_ns: int | None = None
    """When it reached the host. It is evidence about the stream's clock."""


class Probe(NamedTuple):
    """A round trip: the host asked at `sent_ns`, and at `received_ns` heard `time_ns`."""

    clock: str
    time_ns: int
    sent_ns: int
    received_ns: int


class Mark(NamedTuple):
    """The operator's `start`, `end`, `canonical` or `discard`, in host time."""

    name: str
    time_ns: int


class Packet(NamedTuple):
    """One compressed frame: `mjpeg`, or `h264` in Annex B with SPS and PPS on each keyframe."""

    codec: str
    payload: bytes
    keyframe: bool = True


class Imu(NamedTuple):
    """The data of an `imu` item: an accelerometer's and a gyroscope's reading."""

    accel_m_s2: tuple[float, float, float]
    gyro_rad_s: tuple[float, float, float]


class Gaze(NamedTuple):
    """Where the wearer looks, in pixels of the same device's scene video."""

    x_px: float
    y_px: float
    worn: bool = True
    pupil_left_mm: float | None = None
    pupil_right_mm: float | None = None


class Body(NamedTuple):
    """The J joints of its stream's layout, in the frame of the same device's depth camera."""

    id: int
    joints_mm: NDArray[np.float32]
    """(J, 3)"""
    orientations_wxyz: NDArray[np.float32]
    """(J, 4)"""
    confidence: NDArray[np.uint8]
    """(J,): 0 out of range, 1 predicted, 2 observed."""


@dataclass(frozen=True)
class VideoFile:
    """A file to copy as it is, as the next part of a `video` stream."""

    stream: str
    path: Path
    times_ns: Sequence[int] | NDArray[np.int64] | None = None
    """Of its frames, in the order shown. Frames past the last time are left out. By default, the
    file's own times plus `offset_ns`."""
    offset_ns: int = 0
    skip: Collection[int] = ()
    """Frames to leave out, counted in the order shown. They too have entries in `times_ns`."""
    track: int = 0
    """Which of the file's video tracks."""


class Restart(NamedTuple):
    """The device's clocks begin a new segment here."""


@dataclass(frozen=True)
class Device:
    """What an opened sensor, or an imported file, turned out to be."""

    streams: Sequence[StreamInfo]
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON facts for `session.json`: model, serial number, calibration."""
    start_order: int = 0
    """Lower orders have started before higher ones start: a wired master goes last."""


@dataclass(frozen=True)
class Details:
    """Facts learnt while recording, such as the id of a phone's own recording."""

    details: Mapping[str, Any]


@dataclass(frozen=True)
class Alarm:
    """Something that the operator must know, such as a low battery. The summary repeats it."""

    message: str


Reading = Item | Probe | Mark | Details | Alarm
"""Anything that a sensor's `read` can give."""
