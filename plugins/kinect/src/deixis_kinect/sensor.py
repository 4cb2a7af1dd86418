"""The `kinect` sensor."""

import ctypes
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack
from typing import Any

from deixis import InputError
from deixis.contracts.sensor import Alarm, Details, Device, Reading, Sensor, Take
from deixis.kit import warn
from deixis.sessions import StreamInfo
from deixis_kinect import KinectOptions
from deixis_kinect.calibration import Calibration
from deixis_kinect.captures import has_image, image_item, imu_items
from deixis_kinect.devices import open_device, read_buffer
from deixis_kinect.modes import COLOR_MODES, DEPTH_MODES
from deixis_kinect.sdk import FAILED, OK, sensor_sdk
from deixis_kinect.streams import KINDS, image_stream, imu_stream, is_femto, skeleton_stream
from deixis_kinect.tracker import BodyTracker, TrackerFailed, start_tracker

WAIT_MS = 100
STALLED_S = 5
DRAIN_S = 1
TRACKER_PATIENCE_S = 15


class Kinect(Sensor):
    def __init__(self, options: KinectOptions) -> None:
        self._options = options
        self._held = ExitStack()
        self._running = self._held.enter_context(ExitStack())
        self._tracker: BodyTracker | None = None
        self._starting_tracker: Future[BodyTracker] | None = None
        self._last_capture_s: float | None = None

    def open(self, take: Take) -> Device:
        options = self._options
        self._k4a = k4a = sensor_sdk(options.library)
        self._device, self._serial = open_device(k4a, options.serial)
        self._held.callback(k4a.k4a_device_close, self._device)
        raw = read_buffer(k4a.k4a_device_get_raw_calibration, self._device, ctypes.c_uint8)
        if not raw.strip(b"\0"):  # Orbbec's library claims a device only when it is first used
            raise InputError(
                f"Kinect {self._serial} is busy, or you may not use it. Close other programs that "
                "use it, and on Linux install its udev rules (Orbbec's, for a Femto) and replug it."
            )
        self._check_cable()
        calibration = Calibration(raw)
        details = {"serial": self._serial, "sync": options.sync, "calibration": calibration.json}
        self._start_tracker()
        if self._tracker:
            details["tracker"] = self._tracker.processor
        streams = list(self._streams(calibration))
        self._images = [stream.name for stream in streams if stream.name in KINDS]
        return Device(streams, details | self._firmware(), int(options.sync == "master"))

    def start(self) -> None:
        k4a, device = self._k4a, self._device
        self._set_exposure()
        if k4a.k4a_device_start_cameras(device, self._configuration()) != OK:
            raise InputError(
                f"Kinect {self._serial} would not start its cameras. Give it its own power supply "
                "and a USB 3 port. Depth needs OpenGL 4.4 and, on Linux, a DISPLAY; several "
                "Kinects need usbcore.usbfs_memory_mb above 16."
            )
        self._running.callback(k4a.k4a_device_stop_cameras, device)
        if self._options.imu:
            if k4a.k4a_device_start_imu(device) != OK:
                raise InputError(
                    f"Kinect {self._serial} would not start its IMU. Replug it, or set imu: false."
                )
            self._running.callback(k4a.k4a_device_stop_imu, device)

    def read(self) -> list[Reading]:
        readings = self._late_tracker() + self._capture(WAIT_MS) + self._skeletons()
        if self._last_capture_s and time.monotonic() - self._last_capture_s > STALLED_S:
            raise RuntimeError(f"Kinect {self._serial} has sent no frame for {STALLED_S} s.")
        return readings + self._motion()

    def stop(self) -> list[Reading]:
        # Stopping empties the SDK's queues, so they are read first.
        readings: list[Reading] = []
        deadline_s = time.monotonic() + DRAIN_S
        while time.monotonic() < deadline_s and (queued := self._capture(0)):
            readings += queued + self._skeletons()
        readings += self._motion()
        self._running.close()
        return readings + self._skeletons(last=True)

    def close(self) -> None:
        self._running.close()
        self._held.close()

    def _streams(self, calibration: Calibration) -> Iterator[StreamInfo]:
        options = self._options
        if options.color != "off":
            yield image_stream("color", options.fps, calibration.color(options.color))
        if options.measures_depth:
            yield image_stream("depth", options.fps, calibration.depth(options.depth))
        if options.depth != "off" and options.infrared:
            yield image_stream("infrared", options.fps, calibration.depth(options.depth))
        if options.imu:
            yield imu_stream(self._serial)
        if self._tracker or self._starting_tracker:
            yield skeleton_stream(options.fps, required=options.skeletons is True)

    def _configuration(self) -> Any:
        options = self._options
        return self._k4a.k4a_device_configuration_t(
            color_format=self._k4a.K4A_IMAGE_FORMAT_COLOR_MJPG,
            color_resolution=0 if options.color == "off" else COLOR_MODES[options.color].code,
            depth_mode=0 if options.depth == "off" else DEPTH_MODES[options.depth].code,
            camera_fps=(5, 15, 30).index(options.fps),
            # A colour frame is worth keeping though its depth frame was lost.
            synchronized_images_only=False,
            wired_sync_mode=("standalone", "master", "subordinate").index(options.sync),
            subordinate_delay_off_master_usec=options.subordinate_delay_us,
        )

    def _check_cable(self) -> None:
        # Orbbec's library always says that both jacks are empty.
        if (role := self._options.sync) == "standalone" or is_femto(self._serial):
            return
        jacks = {"in": ctypes.c_bool(), "out": ctypes.c_bool()}
        known = self._k4a.k4a_device_get_sync_jack(self._device, *jacks.values()) == OK
        needed = "out" if role == "master" else "in"
        if known and not jacks[needed]:
            raise InputError(
                f'Kinect {self._serial} is a {role}, but its "sync {needed}" jack is empty. '
                "Connect the 3.5 mm cable, or set sync: standalone."
            )

    def _set_exposure(self) -> None:
        # A device remembers the last program's exposure, so automatic is asked for too.
        k4a, exposure_us = self._k4a, self._options.exposure_us
        control = k4a.K4A_COLOR_CONTROL_EXPOSURE_TIME_ABSOLUTE
        mode = k4a.K4A_COLOR_CONTROL_MODE_MANUAL if exposure_us else k4a.K4A_COLOR_CONTROL_MODE_AUTO
        outcome = k4a.k4a_device_set_color_control(self._device, control, mode, exposure_us or 0)
        if outcome != OK and exposure_us:
            raise InputError(f"Kinect {self._serial} refused exposure_us: {exposure_us}. Try 8330.")

    def _firmware(self) -> dict[str, str]:
        versions = self._k4a.k4a_hardware_version_t()
        if self._k4a.k4a_device_get_version(self._device, versions) != OK:
            return {}
        parts = {"color_firmware": versions.rgb, "depth_firmware": versions.depth}
        return {name: f"{v.major}.{v.minor}.{v.iteration}" for name, v in parts.items()}

    def _start_tracker(self) -> None:
        options, wanted = self._options, self._configuration()
        if options.skeletons is False or not options.measures_depth:
            return
        calibration = self._k4a.k4a_calibration_t()
        modes = wanted.depth_mode, wanted.color_resolution
        try:
            if self._k4a.k4a_device_get_calibration(self._device, *modes, calibration) != OK:
                raise InputError(
                    f"Kinect {self._serial} gave the tracker no calibration. Replug it."
                )
            starting = start_tracker(options, calibration)
            self._held.callback(starting.add_done_callback, _close_tracker)
            if wait([starting], TRACKER_PATIENCE_S).not_done:
                if options.skeletons == "auto":
                    warn("The body tracker is still starting. Skeletons begin when it is ready.")
                    self._starting_tracker = starting
                    return
                warn("The body tracker can take minutes to start. Raise record.start_timeout_s.")
            self._tracker = starting.result()
        except InputError as error:
            if options.skeletons is True:
                raise
            warn(f"Recording without skeletons. {error}")

    def _late_tracker(self) -> list[Reading]:
        if not (starting := self._starting_tracker) or not starting.done():
            return []
        self._starting_tracker = None
        try:
            self._tracker = starting.result()
        except InputError as error:
            return [Alarm(f"{error} Recording goes on without skeletons.")]
        return [Details({"tracker": self._tracker.processor})]

    def _capture(self, wait_ms: int) -> list[Reading]:
        k4a, capture = self._k4a, self._k4a.k4a_capture_t()
        outcome = k4a.k4a_device_get_capture(self._device, capture, wait_ms)
        if outcome == FAILED and wait_ms:
            raise RuntimeError(f"Kinect {self._serial} stopped. Check its USB and power cables.")
        if outcome != OK:
            return []
        self._last_capture_s = time.monotonic()
        try:
            if self._tracker and all(has_image(k4a, capture, n) for n in ("depth", "infrared")):
                self._tracker.offer(capture)
            return [item for name in self._images if (item := image_item(k4a, capture, name))]
        finally:
            k4a.k4a_capture_release(capture)

    def _motion(self) -> list[Reading]:
        return list(imu_items(self._k4a, self._device)) if self._options.imu else []

    def _skeletons(self, *, last: bool = False) -> list[Reading]:
        try:
            return list(self._tracker.results(last=last)) if self._tracker else []
        except TrackerFailed as error:
            if self._options.skeletons is True and not last:
                raise
            self._tracker = None
            return [Alarm(f"{error} Recording goes on without skeletons.")]


def _close_tracker(started: Future[BodyTracker]) -> None:
    if not started.exception():
        started.result().close()
