"""Follows one of the phone's streams for as long as the take lasts."""

import asyncio
import struct
from collections.abc import Callable

from aiortsp.rtsp.errors import RTSPResponseError  # type: ignore[import-untyped]
from pupil_labs.neon_recording.timeseries.imu import imu_pb2
from pupil_labs.realtime_api.models import Status

from deixis.sessions import Gaze, Item, Packet, StreamInfo
from deixis_pupil import PupilSensorOptions
from deixis_pupil.glasses import EYES, GAZE, IMU, SCENE, imu_sample
from deixis_pupil.live.h264 import Frames
from deixis_pupil.live.phone import RETRY_S, Phone
from deixis_pupil.live.rtp import RtpPacket, RtpStream

SENSORS = {SCENE.name: "world", GAZE.name: "gaze", IMU.name: "imu", EYES.name: "eyes"}
"""What the phone calls each stream."""
MONOCULAR_BYTES = 17
EYE_STATE_BYTES = 65


def source_of(stream: StreamInfo, status: Status) -> str | None:
    """The stream's `PORT/?QUERY`, if its sensor is plugged in."""
    for sensor in status.sensors:
        if (sensor.sensor, sensor.conn_type) == (
            SENSORS[stream.name],
            "DIRECT",
        ) and sensor.connected:
            return f"{sensor.port}/?{sensor.params}"
    return None


def parse_gaze(payload: bytes) -> Gaze:
    """Newer apps append fields, so any length with the known beginning is read."""
    x_px, y_px, worn = struct.unpack_from("!ffB", payload)
    if len(payload) == MONOCULAR_BYTES:  # a point for each eye, and none for both
        right_x_px, right_y_px = struct.unpack_from("!ff", payload, 9)
        x_px, y_px = (x_px + right_x_px) / 2, (y_px + right_y_px) / 2
    pupils_mm = struct.unpack_from("!f24xf", payload, 9) if len(payload) >= EYE_STATE_BYTES else ()
    return Gaze(x_px, y_px, worn == 255, *pupils_mm)


class LiveStream:
    def __init__(
        self,
        info: StreamInfo,
        phone: Phone,
        options: PupilSensorOptions,
        emit: Callable[[Item], None],
    ) -> None:
        self.info, self._phone, self._options, self._emit = info, phone, options, emit
        self.delivers = asyncio.Event()
        self.refusal: str | None = None
        """The phone's last answer, if it was a refusal."""
        self._frames: Frames | None = None

    async def follow(self) -> None:
        """Reconnects until it is cancelled. The recorder raises the alarm while it is silent."""
        task = asyncio.current_task()
        while task and not task.cancelling():  # the RTSP client can swallow a cancellation
            try:
                await self._receive()
            except RTSPResponseError as error:
                self.refusal = f"RTSP status {error.response.status}"
            except Exception:  # the client lets anything through when a connection breaks
                self.refusal = None
            if not task.cancelling():
                await asyncio.sleep(RETRY_S)

    async def _receive(self) -> None:
        if not (source := source_of(self.info, await self._phone.status())):
            return
        # The host that answered us, since the one in the status may be on another interface.
        scheme = "rtspt" if self._options.transport == "tcp" else "rtsp"
        url, is_video = f"{scheme}://{self._phone.host}:{source}", self.info.kind == "video"
        self._rtp = RtpStream(url, is_video, self._options.timeout_s, self._take)
        try:
            await self._rtp.run()
        finally:
            if self._frames:
                self._deliver_frame(self._frames.finish())
            self._frames = None

    def _take(self, packet: RtpPacket) -> None:
        if self.info.kind == "gaze":
            self._deliver(packet.time_ns, parse_gaze(packet.payload), packet)
        elif self.info.kind == "imu":
            imu = imu_pb2.ImuPacket.FromString(packet.payload)  # type: ignore[attr-defined]
            gyro, accel = ((each.x, each.y, each.z) for each in (imu.gyroData, imu.accelData))
            self._deliver(imu.tsNs, imu_sample(gyro, accel), packet)
        else:
            if not self._frames:
                format_ = self._rtp.attributes.get("fmtp", {})
                self._frames = Frames(format_.get("sprop-parameter-sets", ""))
            self._deliver_frame(self._frames.add(packet))

    def _deliver_frame(self, frame: tuple[RtpPacket, Packet] | None) -> None:
        if frame:
            self._deliver(frame[0].time_ns, frame[1], frame[0])

    def _deliver(self, time_ns: int, data: object, packet: RtpPacket) -> None:
        self._emit(Item(self.info.name, time_ns, data, packet.arrival_ns))
        self.delivers.set()
