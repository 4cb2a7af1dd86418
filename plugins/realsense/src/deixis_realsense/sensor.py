"""The `realsense` sensor."""

import time
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import Any

from deixis import InputError
from deixis.contracts.sensor import Device, Reading, Sensor, Take
from deixis.kit import suggest
from deixis.sessions import host_ns
from deixis_realsense import RealSenseOptions
from deixis_realsense.frames import FrameConverter, depth_unit_mm
from deixis_realsense.streams import (
    FORMATS,
    context,
    describe,
    facts,
    is_readable,
    sdk,
    stream_name,
)

WAIT_S = 0.1
STALLED_S = 5
IMU_HZ = 200


def connected_devices() -> list[Any]:
    return list(context().query_devices())


class RealSense(Sensor):
    def __init__(self, options: RealSenseOptions) -> None:
        self._options = options
        self._held = ExitStack()
        self._running = self._held.enter_context(ExitStack())
        self._readings: SimpleQueue[Reading] = SimpleQueue()

    def open(self, take: Take) -> Device:
        try:
            self._device = device = self._find(take.details.get("serial", self._options.serial))
            offered = [(sensor, sensor.profiles) for sensor in device.query_sensors()]
            chosen = self._choose(
                [p for _, profiles in offered for p in profiles if is_readable(p)]
            )
            self._sensors = []
            for sensor, profiles in offered:
                if own := [profile for profile in profiles if any(profile is c for c in chosen)]:
                    _configure(sensor)
                    sensor.open(own)
                    self._held.callback(_quietly, sensor.close)
                    self._sensors.append(sensor)
            self._converter = FrameConverter(depth_unit_mm(device))
            return describe(device, chosen)
        except RuntimeError as error:
            raise InputError(
                f"The RealSense would not open ({error}). Close RealSense Viewer and any ROS node "
                "that uses it, and on Linux install 99-realsense-libusb.rules."
            ) from None

    def start(self) -> None:
        for sensor in self._sensors:
            sensor.start(self._receive)
            self._running.callback(_quietly, sensor.stop)
        self._heard_s = time.monotonic()

    def read(self) -> list[Reading]:
        with suppress(Empty):
            first = self._readings.get(timeout=WAIT_S)
            self._heard_s = time.monotonic()
            return [first, *self._waiting()]
        if time.monotonic() - self._heard_s > STALLED_S:
            raise InputError(f"The RealSense has sent nothing for {STALLED_S} s. Check its cable.")
        return []

    def stop(self) -> list[Reading]:
        self._running.close()
        return self._waiting()

    def close(self) -> None:
        self._running.close()
        self._held.close()

    def _receive(self, frame: Any) -> None:
        for item in self._converter.items(frame, host_ns()):
            self._readings.put(item)

    def _waiting(self) -> list[Reading]:
        return [self._readings.get() for _ in range(self._readings.qsize())]

    def _find(self, serial: str | None) -> Any:
        devices = {facts(device).get("serial", ""): device for device in connected_devices()}
        if not devices:
            raise InputError("No RealSense was found. Plug it straight into a USB 3 port.")
        if serial is None and len(devices) > 1:
            raise InputError(
                f"{len(devices)} RealSense cameras are plugged in. Set `serial` to choose one: "
                f"{', '.join(devices)}."
            )
        if serial is not None and serial not in devices:
            raise InputError(f'No RealSense has the serial "{serial}". {suggest(serial, devices)}')
        return devices[serial or next(iter(devices))]

    def _choose(self, profiles: list[Any]) -> list[Any]:
        options, chosen = self._options, []
        for name, size in (("color", options.color), ("depth", options.depth)):
            if size != "off":
                chosen.append(self._image_profile(profiles, name, size))
        if options.infrared:  # it comes from the depth camera, at the same size
            size = "auto" if options.depth == "off" else _size(chosen[-1])
            chosen.append(self._image_profile(profiles, "infrared", size))
        for name in ("accel", "gyro") if options.imu else ():
            if rates := [profile for profile in profiles if stream_name(profile) == name]:
                chosen.append(min(rates, key=lambda profile: abs(profile.fps() - IMU_HZ)))
        return chosen

    def _image_profile(self, profiles: list[Any], name: str, size: str) -> Any:
        own = [profile for profile in profiles if stream_name(profile) == name]
        fps, usual = self._options.fps, {_size(p) for p in own if p.is_default()}
        if fitting := [p for p in own if p.fps() == fps and size in ("auto", _size(p))]:
            return min(
                fitting,
                key=lambda p: (_size(p) not in usual, FORMATS[name].index(p.format().name)),
            )
        modes = sorted({f"{_size(p)} at {p.fps()}" for p in own if size in ("auto", _size(p))})
        modes = modes or sorted({_size(profile) for profile in own})
        wanted = f"{fps} fps" if size == "auto" else f"{size} at {fps} fps"
        raise InputError(
            f"This RealSense has no {name} of {wanted}. It offers {', '.join(modes) or 'none'}. "
            "On a USB 2 port or cable it has fewer modes."
        )


def _size(profile: Any) -> str:
    video = profile.as_video_stream_profile()
    return f"{video.width()}x{video.height()}"


def _configure(sensor: Any) -> None:
    """One clock for all sensors, a steady frame rate in dim light, and depth in whole mm."""
    option = sdk().option
    wanted = {option.global_time_enabled: 1, option.auto_exposure_priority: 0}
    for name, value in (wanted | {option.depth_units: 0.001}).items():
        if sensor.supports(name) and not sensor.is_option_read_only(name):
            _quietly(sensor.set_option, name, value)


def _quietly(call: Any, *arguments: Any) -> None:
    """A camera that was unplugged refuses everything, and some models refuse a setting."""
    with suppress(RuntimeError):
        call(*arguments)
