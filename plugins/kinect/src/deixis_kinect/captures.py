"""Copies what the SDK has queued into items, and releases each handle once."""

import ctypes
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from deixis.sessions import Imu, Item, Packet, host_ns
from deixis_kinect.sdk import OK

IMU_SAMPLE = struct.Struct("=4x3fQ3f")
"""The start of `k4a_imu_sample_t`: acceleration, its time in µs, and the turn rate."""
OLDEST_ARRIVAL_NS = 60 * 10**9


def has_image(k4a: Any, capture: Any, stream: str) -> bool:
    if image := _image(k4a, capture, stream):
        k4a.k4a_image_release(image)
    return bool(image)


def image_item(k4a: Any, capture: Any, stream: str) -> Item | None:
    """None if the capture lacks that image, as the first few often do."""
    if not (image := _image(k4a, capture, stream)):
        return None
    try:
        raw = ctypes.string_at(k4a.k4a_image_get_buffer(image), k4a.k4a_image_get_size(image))
        shape = k4a.k4a_image_get_height_pixels(image), k4a.k4a_image_get_width_pixels(image)
        time_ns = 1000 * k4a.k4a_image_get_device_timestamp_usec(image)
        arrival_ns = k4a.k4a_image_get_system_timestamp_nsec(image)
    finally:
        k4a.k4a_image_release(image)
    # Microsoft stamps arrivals with our own host clock. Another maker's library may not.
    if not 0 <= (now_ns := host_ns()) - arrival_ns < OLDEST_ARRIVAL_NS:
        arrival_ns = now_ns
    data = Packet("mjpeg", raw) if stream == "color" else np.ndarray(shape, "<u2", raw)
    return Item(stream, time_ns, data, arrival_ns)


def imu_items(k4a: Any, device: Any) -> Iterator[Item]:
    """Every queued sample: about 55 come with each frame."""
    sample = k4a.k4a_imu_sample_t()
    while k4a.k4a_device_get_imu_sample(device, sample, 0) == OK:
        ax, ay, az, time_us, gx, gy, gz = IMU_SAMPLE.unpack_from(sample)
        yield Item("imu", 1000 * time_us, Imu((ax, ay, az), (gx, gy, gz)))


def _image(k4a: Any, capture: Any, stream: str) -> Any:
    name = "ir" if stream == "infrared" else stream
    return getattr(k4a, f"k4a_capture_get_{name}_image")(capture)
