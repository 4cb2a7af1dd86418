"""A RealSense made of the real library's software device, which can also be recorded."""

import time

import numpy as np
import pyrealsense2 as rs

START_MS = 1_700_000_000_000
ROTATION = np.array([[0.9998, -0.02, 0], [0.02, 0.9998, 0], [0, 0, 1]])
COEFFICIENTS = [-0.055, 0.065, -0.0007, 0.0005, -0.021]
"""Of the size that a D455's colour camera has."""


class SoftwareCamera:
    def __init__(self, size=(64, 48), lens=(60, 61, 31, 24), serial="012345678901", **options):
        self.size, self.lens, self.unit_m = size, lens, options.get("unit_m", 0.001)
        self.domain = getattr(rs.timestamp_domain, options.get("domain", "global_time"))
        self.device = rs.software_device()
        self.device.register_info(rs.camera_info.name, "D435I")
        self.device.register_info(rs.camera_info.serial_number, serial)
        self.stereo, self.rgb, self.motion = map(
            self.device.add_sensor, ("Stereo", "RGB", "Motion")
        )
        self.stereo.add_read_only_option(rs.option.depth_units, self.unit_m)
        self.depth = self._video(self.stereo, rs.stream.depth, rs.format.z16, 1)
        color_format = getattr(rs.format, options.get("color_format", "rgb8"))
        self.color = self._video(self.rgb, rs.stream.color, color_format, 2, COEFFICIENTS)
        pose = rs.extrinsics()
        pose.rotation, pose.translation = ROTATION.T.ravel().tolist(), [0.015, 0, 0]
        self.depth.register_extrinsics_to(self.color, pose)
        self.accel, self.gyro = self._motion(rs.stream.accel, 3), self._motion(rs.stream.gyro, 4)
        self.count = 0

    def send(self, time_ms, color, depth):
        """One frame of each camera; the gyroscope's sample lies midway to the next of these."""
        self.count += 1
        for sensor, profile, pixels in (
            (self.stereo, self.depth, depth),
            (self.rgb, self.color, color),
        ):
            frame = self._stamped(rs.software_video_frame(), time_ms)
            frame.pixels = np.ascontiguousarray(pixels)
            frame.bpp, frame.stride = pixels[0, 0].nbytes, pixels[0].nbytes
            frame.profile, frame.depth_units = profile.as_video_stream_profile(), self.unit_m
            sensor.on_video_frame(frame)
        for profile, later_ms in ((self.accel, 0), (self.gyro, 20)):
            frame, vector = (
                self._stamped(rs.software_motion_frame(), time_ms + later_ms),
                rs.vector(),
            )
            vector.x, vector.y, vector.z = self.count, 0, 9.75 if profile is self.accel else 0
            frame.data, frame.profile = vector, profile.as_motion_stream_profile()
            self.motion.on_motion_frame(frame)

    def record(self, path, frames, start_ms=START_MS):
        """Writes pairs of colour and depth, 40 ms apart, with the SDK's own recorder."""
        recorder, queue = rs.recorder(str(path), self.device), rs.frame_queue(1)
        sensors = recorder.query_sensors()
        for sensor in sensors:
            sensor.open(sensor.profiles)
            sensor.start(queue)
        for number, (color, depth) in enumerate(frames):
            time_ms = start_ms + 40 * number
            self.send(time_ms % (2**32 / 1000) if start_ms < START_MS else time_ms, color, depth)
            time.sleep(0.005)
        for sensor in sensors:
            sensor.stop()
            sensor.close()
        return path

    def _stamped(self, frame, time_ms):
        frame.timestamp, frame.domain, frame.frame_number = time_ms, self.domain, self.count
        return frame

    def _video(self, sensor, kind, form, uid, coefficients=(0,) * 5):
        lens, stream = rs.intrinsics(), rs.video_stream()
        (lens.width, lens.height), (lens.fx, lens.fy, lens.ppx, lens.ppy) = self.size, self.lens
        lens.model, lens.coeffs = rs.distortion.inverse_brown_conrady, list(coefficients)
        stream.type, stream.fmt, stream.uid, stream.index, stream.fps = kind, form, uid, 0, 30
        (stream.width, stream.height), stream.intrinsics = self.size, lens
        return sensor.add_video_stream(stream, True)

    def _motion(self, kind, uid):
        stream = rs.motion_stream()
        stream.type, stream.fmt, stream.uid, stream.index = kind, rs.format.motion_xyz32f, uid, 0
        stream.fps = 200
        return self.motion.add_motion_stream(stream, True)


def plain_frames(count):
    """Orange, and depth that counts the frames from 1000."""
    orange = np.full((48, 64, 3), (250, 120, 10), np.uint8)
    return [(orange, np.full((48, 64), 1000 + number, np.uint16)) for number in range(count)]
