"""The SDK's frames as items. The SDK calls back from a thread for each stream."""

from collections import defaultdict, deque
from threading import Lock
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from deixis.sessions import Imu, Item
from deixis_realsense.streams import sdk, stream_name

FFMPEG_FORMATS = {"bgr8": "bgr24", "rgba8": "rgba", "bgra8": "bgra", "y8": "gray"}
COUNTER_MS = 2**32 / 1000
"""The camera's own clock starts again after this long, about 72 minutes."""
MAX_WAITING = 4096

Sample = tuple[int, NDArray[np.float64], int | None]
"""A time, a vector and its arrival."""


def depth_unit_mm(device: Any) -> float:
    """1 on most cameras, 0.1 on a D405 and 0.25 on an L515."""
    option = sdk().option.depth_units
    units = [each.get_option(option) for each in device.query_sensors() if each.supports(option)]
    return float(f"{1000 * units[0]:.6g}") if units else 1


class FrameConverter:
    def __init__(self, depth_unit_mm: float) -> None:
        self._depth_unit_mm = depth_unit_mm
        self._lock = Lock()
        self._motion: dict[str, deque[Sample]] = defaultdict(lambda: deque(maxlen=MAX_WAITING))
        self._counter_ms: dict[str, float] = {}
        self._counter_offset_ms: float | None = None

    def items(self, frame: Any, arrival_ns: int | None = None) -> list[Item]:
        """The data is copied, since the SDK has only a few buffers."""
        name = stream_name(frame.profile)
        with self._lock:
            time_ns = self._time_ns(name, frame)
            if frame.is_motion_frame():
                vector = frame.as_motion_frame().get_motion_data()
                sample = time_ns, np.array([vector.x, vector.y, vector.z]), arrival_ns
                self._motion[name].append(sample)
                return self._imu_items()
        return [Item(name, time_ns, self._pixels(frame), arrival_ns)]

    def _time_ns(self, name: str, frame: Any) -> int:
        """Unix time, which the SDK gives unless a stream falls back on the camera's counter."""
        time_ms = frame.timestamp
        if frame.frame_timestamp_domain.name == "hardware_clock":
            laps = round((self._counter_ms.get(name, time_ms) - time_ms) / COUNTER_MS)
            self._counter_ms[name] = time_ms = time_ms + laps * COUNTER_MS
            if self._counter_offset_ms is None:
                arrival = sdk().frame_metadata_value.time_of_arrival
                known = frame.supports_frame_metadata(arrival)
                arrival_ms = frame.get_frame_metadata(arrival) if known else time_ms
                self._counter_offset_ms = round(arrival_ms - time_ms)
            time_ms += self._counter_offset_ms
        return int(1000 * round(1000 * time_ms))

    def _imu_items(self) -> list[Item]:
        """One for each gyroscope sample, with the acceleration interpolated to its time."""
        accels, gyros, items = self._motion["accel"], self._motion["gyro"], []
        while gyros and accels and accels[-1][0] >= gyros[0][0]:
            time_ns, gyro, arrival_ns = gyros.popleft()
            while len(accels) > 1 and accels[1][0] <= time_ns:
                accels.popleft()
            (start_ns, start, _), (end_ns, end, _) = accels[0], accels[min(1, len(accels) - 1)]
            accel = start + (end - start) * max(time_ns - start_ns, 0) / max(end_ns - start_ns, 1)
            items.append(Item("imu", time_ns, Imu(tuple(accel), tuple(gyro)), arrival_ns))
        return items

    def _pixels(self, frame: Any) -> NDArray[Any]:
        pixels, form = np.asarray(frame.get_data()), frame.profile.format().name
        if form == "z16" and self._depth_unit_mm != 1:
            depth_mm = np.rint(pixels * np.float32(self._depth_unit_mm))
            return np.where(depth_mm < 2**16, depth_mm, 0).astype(np.uint16)
        if frame.profile.stream_type().name != "color":
            return pixels.astype(np.uint16)
        if form == "rgb8":
            return pixels.copy()
        if form == "yuyv":
            pixels = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1, 2)
        image = av.VideoFrame.from_ndarray(pixels, FFMPEG_FORMATS.get(form, "yuyv422"))
        return image.to_ndarray(format="rgb24")
