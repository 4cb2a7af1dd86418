"""The `camera` sensor. A webcam's own JPEGs are stored as they are."""

import sys
import time
from collections.abc import Iterable
from pathlib import Path

import av

from deixis import InputError
from deixis.contracts.sensor import Device, Reading, Sensor, Take
from deixis.sessions import Item, Packet, StreamInfo, host_ns
from deixis_media import CameraOptions

DRIVERS = {"darwin": "avfoundation", "win32": "dshow"}
ASK_FOR_JPEG = {"v4l2": {"input_format": "mjpeg"}}
"""DirectShow's codec is chosen by a field that PyAV doesn't expose, so it gives its first."""
BUFFERS = {"dshow": {"rtbufsize": str(1 << 29)}}
"""DirectShow drops frames once its buffer is 62% full, and the default holds one raw frame."""
RETRY_S = 0.002


class Webcam(Sensor):
    def __init__(self, options: CameraOptions) -> None:
        self.options = options
        self._input: av.container.InputContainer | None = None

    def open(self, take: Take) -> Device:
        self._input = self._connect(self.options.driver or DRIVERS.get(sys.platform, "v4l2"))
        self._track = track = self._input.streams.video[0]
        self._packets = self._input.demux(track)
        rate_hz = float(track.average_rate or self.options.fps)
        details = {"size_px": [track.width, track.height], "codec": track.codec_context.name}
        return Device([StreamInfo("video", "video", "device", rate_hz)], details)

    def read(self) -> Iterable[Reading]:
        assert self._input is not None
        try:
            packet = next(self._packets)
        except av.error.BlockingIOError:  # macOS doesn't wait for a frame
            time.sleep(RETRY_S)
            self._packets = self._input.demux(self._track)
            return ()
        except (StopIteration, av.FFmpegError):
            raise InputError("the camera stopped delivering. Check its cable.") from None
        arrival_ns = host_ns()
        if not packet.size or packet.pts is None or packet.is_corrupt:
            return ()
        time_ns = round(packet.pts * packet.time_base * 10**9)
        if self._track.codec_context.name == "mjpeg":
            return [Item("video", time_ns, Packet("mjpeg", bytes(packet)), arrival_ns)]
        images = (frame.to_ndarray(format="rgb24") for frame in self._track.decode(packet))
        return [Item("video", time_ns, image, arrival_ns) for image in images]

    def close(self) -> None:
        if self._input:
            self._input.close()

    def _connect(self, driver: str) -> av.container.InputContainer:
        if driver not in ",".join(av.formats_available).split(","):  # "video4linux2,v4l2"
            raise InputError(f'this build of PyAV has no input device "{driver}".')
        source = self._source(driver)
        mode = {"video_size": self.options.size, "framerate": f"{self.options.fps:g}"}
        mode |= BUFFERS.get(driver, {})
        for asked in (mode | ASK_FOR_JPEG.get(driver, {}), mode):
            try:
                return av.open(source, "r", driver, container_options=asked)
            except av.FFmpegError as error:
                cause = error.strerror
        found = ", ".join(sorted(map(str, Path("/dev").glob("video*")))) or "no camera"
        raise InputError(
            f"can't open the camera {source} at {self.options.size}, {self.options.fps:g} fps "
            f"({cause}). Check that it is plugged in, has that mode and is not in use."
            + (f" This computer has {found}." if driver == "v4l2" else "")
        )

    def _source(self, driver: str) -> str:
        device = self.options.device
        if driver == "dshow":
            if isinstance(device, int):
                raise InputError("on Windows, set `device` to the camera's name in Device Manager.")
            return f"video={device}"
        return (
            f"/dev/video{device}" if driver == "v4l2" and isinstance(device, int) else str(device)
        )
