"""Imu messages as readings. Some drivers give each of an IMU's two sensors a topic of its own.

RealSense's does by default, and leaves the other sensor's reading at zero.
"""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from deixis.sessions import Imu
from deixis_ros.cameras import shared_path
from deixis_ros.survey import Topic

UNKNOWN = (math.nan,) * 3
MAX_WAITING = 4096

Vector = tuple[float, float, float]


def reading(message: Any) -> Imu:
    accel, gyro = message.linear_acceleration, message.angular_velocity
    return Imu((accel.x, accel.y, accel.z), (gyro.x, gyro.y, gyro.z))


class ImuReader:
    """One IMU, from one topic or from two. A sensor that it lacks reads NaN."""

    def __init__(self, accel: Topic | None, gyro: Topic | None) -> None:
        self.topics = [*{topic.name: topic for topic in (gyro, accel) if topic}.values()]
        """The first gives the times."""
        self._accel, self._gyro = accel, gyro
        self._accels: deque[tuple[int, Vector]] = deque(maxlen=MAX_WAITING)
        self._gyros: deque[tuple[int, Vector]] = deque(maxlen=MAX_WAITING)

    def readings(self, topic: str, message: Any, time_ns: int) -> Iterator[tuple[int, Imu]]:
        accel, gyro = reading(message)
        if len(self.topics) == 1:
            yield time_ns, Imu(accel if self._accel else UNKNOWN, gyro if self._gyro else UNKNOWN)
            return
        if topic == self.topics[0].name:
            self._gyros.append((time_ns, gyro))
        else:
            self._accels.append((time_ns, accel))
        while self._gyros and self._accels and self._accels[-1][0] >= self._gyros[0][0]:
            yield self._joined()
        if len(self._gyros) == MAX_WAITING:
            yield self._joined()

    def finish(self) -> Iterator[tuple[int, Imu]]:
        while self._gyros:
            yield self._joined()

    def _joined(self) -> tuple[int, Imu]:
        """The oldest rotation, with the acceleration interpolated to its time."""
        accels, (time_ns, gyro) = self._accels, self._gyros.popleft()
        while len(accels) > 1 and accels[1][0] <= time_ns:
            accels.popleft()
        if not accels or time_ns - accels[-1][0] > 10**9:
            return time_ns, Imu(UNKNOWN, gyro)
        (start_ns, start), (end_ns, end) = accels[0], accels[min(1, len(accels) - 1)]
        share = max(time_ns - start_ns, 0) / max(end_ns - start_ns, 1)
        x, y, z = (np.add(start, share * np.subtract(end, start))).tolist()
        return time_ns, Imu((x, y, z), gyro)


def imu_readers(topics: list[Topic]) -> list[ImuReader]:
    """Each topic that has only rotations is paired with the nearest that has only accelerations."""
    gyros = [topic for topic in topics if _lacks_accel(topic)]
    accels = [topic for topic in topics if _lacks_gyro(topic)]
    readers = [ImuReader(topic, topic) for topic in topics if topic not in (*gyros, *accels)]
    for gyro in gyros:
        accel = max(accels, key=lambda each: shared_path(each.name, gyro.name), default=None)
        accels = [each for each in accels if each is not accel]
        readers.append(ImuReader(accel, gyro))
    return [*readers, *(ImuReader(accel, None) for accel in accels)]


def _lacks_accel(topic: Topic) -> bool:
    """A real accelerometer feels gravity. A covariance of -1 is ROS's sign for no reading."""
    return not topic.has_accel or topic.first.linear_acceleration_covariance[0] == -1


def _lacks_gyro(topic: Topic) -> bool:
    """A simulated robot at rest has no rotation either, so the name must agree."""
    is_silent = not topic.has_gyro and "acc" in topic.name.lower()
    is_stated = topic.first.angular_velocity_covariance[0] == -1
    return (is_silent or is_stated) and not _lacks_accel(topic)
