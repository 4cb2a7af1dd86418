"""A RealSense's profiles as streams, the same whether recorded or imported."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deixis import InputError
from deixis.contracts.sensor import Device
from deixis.geometry import Camera
from deixis.sessions import StreamInfo

CLOCK = "device"
FORMATS = {
    "color": ("rgb8", "bgr8", "rgba8", "bgra8", "yuyv", "y8"),
    "depth": ("z16",),
    "infrared": ("y8", "y16"),
    "accel": ("motion_xyz32f",),
    "gyro": ("motion_xyz32f",),
}
"""What can be read of each type of stream, the best first."""
FACTS = {"model": "name", "serial": "serial_number", "firmware": "firmware_version"}


def sdk() -> Any:
    try:
        import pyrealsense2
    except ImportError as error:
        raise InputError(
            f"pyrealsense2 does not import ({error}). On Debian or Ubuntu it needs `apt install "
            "libusb-1.0-0`. On macOS and ARM, build it from librealsense's source."
        ) from None
    return pyrealsense2


def context() -> Any:
    """Whatever the user's RealSense settings say, it doesn't search the network for cameras."""
    return sdk().context({"dds": False})


def is_readable(profile: Any) -> bool:
    return profile.format().name in FORMATS.get(profile.stream_type().name, ())


def stream_name(profile: Any) -> str:
    name, index = profile.stream_type().name, profile.stream_index()
    return f"{name}-{index}" if index > 1 else str(name)


def facts(device: Any) -> dict[str, str]:
    known = {key: getattr(sdk().camera_info, name) for key, name in FACTS.items()}
    return {key: device.get_info(info) for key, info in known.items() if device.supports(info)}


def describe(device: Any, profiles: Sequence[Any]) -> Device:
    named = {stream_name(profile): profile for profile in profiles}
    streams = []
    for name, profile in sorted(named.items()):
        if profile.is_video_stream_profile():
            camera = _camera(profile, named.get("depth", profile))
            details = {"camera": camera.to_json()} if camera else {}
            kind = profile.stream_type().name.replace("color", "video")
            streams.append(StreamInfo(name, kind, CLOCK, profile.fps(), details=details))
    if "accel" in named and "gyro" in named:
        streams.append(StreamInfo("imu", "imu", CLOCK, named["gyro"].fps(), required=False))
    return Device(streams, facts(device))


def _camera(profile: Any, depth: Any) -> Camera | None:
    """None for a profile that is not calibrated, or whose lens is a fisheye."""
    try:
        lens = profile.as_video_stream_profile().get_intrinsics()
        pose = depth.get_extrinsics_to(profile)
        camera = Camera(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy)
    except (RuntimeError, InputError):
        return None
    if lens.model.name in ("ftheta", "kannala_brandt4"):
        return None
    # Despite its name, the SDK projects with "inverse" Brown-Conrady as it does with the others.
    is_bent = lens.model.name != "none" and any(lens.coeffs)
    return replace(
        camera,
        distortion=tuple(lens.coeffs) if is_bent else (),
        rotation=tuple(np.reshape(pose.rotation, (3, 3)).T.ravel()),  # the SDK's is by columns
        translation_mm=tuple(1000 * metres for metres in pose.translation),
    )
