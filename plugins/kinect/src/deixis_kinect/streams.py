"""The streams of a Kinect, the same whether recorded or imported."""

from deixis.geometry import Camera
from deixis.sessions import StreamInfo

CLOCK = "device"
KINDS = {"color": "video", "depth": "depth", "infrared": "infrared"}
KINECT_IMU_HZ = 1666
FEMTO_IMU_HZ = 500


def image_stream(name: str, fps: float | None, camera: Camera | None) -> StreamInfo:
    details = {"camera": camera.to_json()} if camera else {}
    return StreamInfo(name, KINDS[name], CLOCK, fps, details=details)


def is_femto(serial: str) -> bool:
    """The shared API names no maker, but only Orbbec's serial numbers have letters."""
    return any(map(str.isalpha, serial))


def imu_stream(serial: str) -> StreamInfo:
    rate_hz = FEMTO_IMU_HZ if is_femto(serial) else KINECT_IMU_HZ
    return StreamInfo("imu", "imu", CLOCK, rate_hz, required=False)


def skeleton_stream(fps: float | None, *, required: bool = False) -> StreamInfo:
    return StreamInfo("skeleton", "skeleton", CLOCK, fps, required)
