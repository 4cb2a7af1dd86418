"""The factory calibration, which a device holds as JSON and attaches to its recordings."""

import json
from typing import Any

from deixis import InputError
from deixis.geometry import Camera
from deixis_kinect.modes import COLOR_MODES, DEPTH_MODES, Mode

DEFAULT_RADIUS = 1.7
TANGENTIAL_CROSS = {
    "CALIBRATION_LensDistortionModelBrownConrady": 2,
    "CALIBRATION_LensDistortionModelRational6KT": 1,
}


class Calibration:
    """Gives the cameras of any mode, as the SDK would. Raises `InputError` if it is damaged."""

    def __init__(self, raw: bytes) -> None:
        try:
            self.json: dict[str, Any] = json.loads(raw.rstrip(b"\0"))
            listed = self.json["CalibrationInformation"]["Cameras"]
            self._cameras = {camera["Location"]: camera for camera in listed}
            self.color("720p"), self.depth("nfov")
        except (ValueError, LookupError, TypeError, InputError) as error:
            raise InputError(f"The Kinect's calibration is unreadable ({error!r}).") from None

    def color(self, mode: str) -> Camera:
        """The colour camera at a resolution such as `1080p`."""
        return _camera(self._cameras["CALIBRATION_CameraLocationPV0"], COLOR_MODES[mode])

    def depth(self, mode: str) -> Camera:
        """The depth and infrared camera in a mode such as `nfov`."""
        return _camera(self._cameras["CALIBRATION_CameraLocationD0"], DEPTH_MODES[mode])


def _camera(stored: dict[str, Any], mode: Mode) -> Camera:
    lens = stored["Intrinsics"]
    cx, cy, fx, fy, k1, k2, k3, k4, k5, k6, codx, cody, p2, p1 = lens["ModelParameters"][:14]
    if stored["SensorWidth"] * 9 == stored["SensorHeight"] * 16:
        # Early units were calibrated on the 16:9 crop of their 4:3 sensor.
        fy, cy = 0.75 * fy, 0.75 * cy + 0.125
    (width, height), (left, top) = mode.scaled, mode.crop
    return Camera(
        *mode.size,
        fx=fx * width,
        fy=fy * height,
        cx=cx * width - left - 0.5,
        cy=cy * height - top - 0.5,
        distortion=(k1, k2, p1, p2, k3, k4, k5, k6),
        rotation=stored["Rt"]["Rotation"],
        translation_mm=tuple(1000 * metres for metres in stored["Rt"]["Translation"]),
        max_radius=stored.get("MetricRadius") or DEFAULT_RADIUS,
        distortion_centre=(codx, cody),
        tangential_cross=TANGENTIAL_CROSS[lens["ModelType"]],
    )
