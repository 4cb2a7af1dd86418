"""Reads the Matroska file that the SDK's recorder writes.

An image's time in the file has the start offset taken off, and an IMU sample holds its own device
time. Both come out as device time, which is also what the body tracker's JSON has.
"""

import base64
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
import numpy as np

from deixis import InputError
from deixis.contracts.importer import Content, Lack
from deixis.geometry import Camera
from deixis.kit import as_name
from deixis.sessions import Imu, Item, Packet, StreamInfo, VideoFile
from deixis_kinect.calibration import Calibration
from deixis_kinect.modes import COLOR_MODES, DEPTH_MODES
from deixis_kinect.streams import CLOCK, KINDS, image_stream, imu_stream

TRACKS = {
    "COLOR": "color",
    "DEPTH": "depth",
    "IR": "infrared",
    "DEPTH_IR": "infrared",
    "IMU": "imu",
}
IMU_SAMPLE = struct.Struct("<Q3fQ3f")
SEGMENT_ID = b"\x18\x53\x80\x67"
AGREEMENT_NS = 10**9


class KinectRecording:
    """`streams` and `details` are known at once, and `contents` reads the rest."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.streams: list[StreamInfo] = []
        self._names: dict[int, str] = {}
        self._copied: dict[str, int] = {}
        self._lacks: list[str] = []
        with self._open() as file:
            tags = file.metadata
            self.details: dict[str, Any] = {
                "serial": tags.get("K4A_DEVICE_SERIAL_NUMBER", ""),
                "sync": tags.get("K4A_WIRED_SYNC_MODE", "standalone").lower(),
                "created": tags.get("creation_time"),
                "tags": {key: value for key, value in tags.items() if key.startswith("K4A_")},
            }
            self._calibration = self._attached_calibration(file)
            for track in file.streams:
                self._declare(track, file)
            self._offset_ns = self._start_offset_ns(file)

    def contents(self) -> Iterator[Content]:
        counts = dict.fromkeys(self._names.values(), 0)
        last_s, damaged = 0.0, 0
        with self._open() as file:
            for packet in _packets(file, list(self._names)):
                name = self._names[packet.stream.index]
                last_s = max(last_s, float(packet.pts * packet.time_base))
                try:
                    items = [] if name in self._copied else list(self._items(name, packet))
                except (ValueError, struct.error, av.FFmpegError):
                    damaged += 1
                    continue
                counts[name] += 1
                yield from items
        if not any(counts.values()):
            raise InputError(
                f"{self.path} holds no whole frame: it ends too soon after its header."
            )
        for name, track in self._copied.items():
            if counts[name]:
                yield VideoFile(name, self.path, offset_ns=self._offset_ns, track=track)
        lacks = list(self._lacks)
        if self._is_cut_off():
            lacks.append(f"is cut off or was never closed; what follows {last_s:.2f} s is missing")
        if empty := [name for name, count in counts.items() if not count]:
            lacks.append(f"has nothing in {', '.join(empty)}")
        if damaged:
            lacks.append(f"has {damaged} damaged frames or samples, which were left out")
        yield from (Lack(f"{self.path.name} {lack}.") for lack in lacks)

    def _open(self) -> av.container.InputContainer:
        try:
            return av.open(self.path.resolve(), "r", "matroska", metadata_errors="replace")
        except av.FFmpegError as error:
            raise InputError(
                f"{self.path} is a Kinect recording, but is cut off or damaged before its first "
                f"frame ({error.strerror}). Copy it again from where it was recorded."
            ) from None

    def _attached_calibration(self, file: Any) -> Calibration | None:
        wanted = file.metadata.get("K4A_CALIBRATION_FILE", "calibration.json")
        for attachment in file.streams.attachments:
            if attachment.name == wanted:
                with suppress(InputError):
                    calibration = Calibration(attachment.data)
                    self.details["calibration"] = calibration.json
                    return calibration
        self._lacks.append("has no readable calibration, so it can give no rays or 3D points")
        return None

    def _declare(self, track: Any, file: Any) -> None:
        if track.type == "attachment":
            return
        title = track.metadata.get("title", f"track-{track.index}")
        name = TRACKS.get(title) or f"custom-{as_name(title).lower()}"
        codec: Any = track.codec_context if track.type == "video" else None
        if track.type == "audio" or name in self._names.values() or (name in KINDS and not codec):
            self._lacks.append(f"has a track that no Kinect writes, {title}, which was left out")
            return
        if name in ("depth", "infrared") and not _is_exact(codec):
            self._lacks.append(f"has {title} converted to {codec.name}, which lost its values")
            return
        fps = float(track.average_rate) if codec and track.average_rate else None
        if name == "imu":
            info = imu_stream(self.details["serial"])
        elif name in KINDS:
            info = image_stream(name, fps, self._camera(name, (codec.width, codec.height)))
        else:
            info = StreamInfo(name, "video" if codec else "bytes", CLOCK, fps, required=False)
        # A session stores JPEGs as they are. Any other video stays exact only in its own file.
        if info.kind == "video" and codec.name != "mjpeg":
            self._copied[name] = [video.index for video in file.streams.video].index(track.index)
        self._names[track.index] = name
        self.streams.append(info)

    def _camera(self, name: str, size: tuple[int, int]) -> Camera | None:
        if not self._calibration:
            return None
        for mode, form in (COLOR_MODES if name == "color" else DEPTH_MODES).items():
            if form.size == size:
                return (self._calibration.color if name == "color" else self._calibration.depth)(
                    mode
                )
        self._lacks.append(f"has {name} at {size[0]}×{size[1]}, a size with no calibration")
        return None

    def _start_offset_ns(self, file: Any) -> int:
        """The tag is written last, and may have overflowed. The IMU tells the offset too."""
        tagged_ns = measured_ns = None
        with suppress(KeyError, ValueError):
            tagged_ns = int(file.metadata["K4A_START_OFFSET_NS"])
        imu = [index for index, name in self._names.items() if name == "imu"]
        if (first := next(_packets(file, imu), None)) and first.size >= IMU_SAMPLE.size:
            measured_ns = int(IMU_SAMPLE.unpack_from(first)[0]) - _time_ns(first)
        if tagged_ns is not None and (
            measured_ns is None or abs(measured_ns - tagged_ns) < AGREEMENT_NS
        ):
            return tagged_ns
        if measured_ns is None:
            self._lacks.append("has no start offset, so its times count from the file's start")
            self.details["sync"] = "unknown"
        return measured_ns or 0

    def _items(self, name: str, packet: Any) -> Iterator[Item]:
        time_ns, codec = self._offset_ns + _time_ns(packet), packet.stream.codec_context
        if name == "imu":
            # FFmpeg invents the times of samples that share a block.
            for sample in IMU_SAMPLE.iter_unpack(packet):
                yield Item(name, sample[0], Imu(sample[1:4], sample[5:8]))
        elif name not in ("depth", "infrared"):
            if codec and codec.name == "mjpeg":
                yield Item(name, time_ns, Packet("mjpeg", bytes(packet)))
            else:
                yield Item(name, time_ns, {"base64": base64.b64encode(packet).decode()})
        elif codec.name == "rawvideo":
            # The earliest recorders stored little-endian values and labelled them YUY2.
            values = np.frombuffer(packet, ">u2" if codec.pix_fmt == "gray16be" else "<u2")
            yield Item(name, time_ns, values.reshape(codec.height, codec.width).astype(np.uint16))
        else:
            for frame in packet.decode():
                yield Item(name, time_ns, frame.to_ndarray(format="gray16le"))

    def _is_cut_off(self) -> bool:
        """A closed file declares its length. One that was never closed declares the largest."""
        with self.path.open("rb") as file:
            before, _, after = file.read(256).partition(SEGMENT_ID)
        width = 9 - int.from_bytes(after[:1]).bit_length()
        length = int.from_bytes(after[:width]) & ((1 << 7 * width) - 1)
        return len(before) + len(SEGMENT_ID) + width + length > self.path.stat().st_size


def _packets(file: Any, tracks: list[int]) -> Iterator[Any]:
    """The whole packets of those tracks, up to any damage that FFmpeg cannot step over."""
    if not tracks:
        return
    pts = 0
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in file.demux([file.streams[index] for index in tracks]):
            if packet.size and not packet.is_corrupt:
                # Of samples that share a block without a duration, only the first has a time.
                packet.pts = pts = pts if packet.pts is None else packet.pts
                yield packet


def _time_ns(packet: Any) -> int:
    return int(packet.pts * packet.time_base * 10**9)


def _is_exact(codec: Any) -> bool:
    raw = codec.name == "rawvideo" and codec.pix_fmt == "yuyv422"
    return bool(raw or codec.pix_fmt in ("gray16be", "gray16le"))
