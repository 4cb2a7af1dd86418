"""What the live streams and the recordings of both models have in common."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deixis.geometry import Camera
from deixis.sessions import Imu, StreamInfo

CLOCK = "phone"
NEON, INVISIBLE = "Neon", "Invisible"
SCENE_PX = {NEON: (1600, 1200), INVISIBLE: (1088, 1080)}
RECORDING_IDS = "recording_ids"
"""The key in a device's details under which the phone's own recordings are listed."""
G_M_S2 = 9.80665

SCENE = StreamInfo("scene", "video", CLOCK, 30)
GAZE = StreamInfo("gaze", "gaze", CLOCK, 200)
IMU = StreamInfo("imu", "imu", CLOCK, 110, required=False)
EYES = StreamInfo("eyes", "video", CLOCK, 200, required=False)


def imu_sample(gyro_deg_s: Sequence[float], accel_g: Sequence[float]) -> Imu:
    ax, ay, az = (value * G_M_S2 for value in accel_g)
    gx, gy, gz = map(math.radians, gyro_deg_s)
    return Imu((ax, ay, az), (gx, gy, gz))


def camera_details(
    size_px: tuple[int, int], matrix: ArrayLike, distortion: ArrayLike
) -> dict[str, Any]:
    """A scene stream's details, from a calibration in OpenCV's form."""
    (fx, _, cx), (_, fy, cy), _ = np.reshape(matrix, (3, 3)).tolist()
    return {"camera": Camera(*size_px, fx, fy, cx, cy, tuple(np.ravel(distortion))).to_json()}
