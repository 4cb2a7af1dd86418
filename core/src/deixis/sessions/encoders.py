"""Stores an item's data beside its stream's rows, and gives the row's remaining columns."""

import io
import json
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import av
import numpy as np
from PIL import Image

from deixis.sessions import storage
from deixis.sessions.items import Gaze, Imu, Item, Packet
from deixis.sessions.manifest import StreamEntry
from deixis.sessions.storage import AppendFile

JPEG_QUALITY = 90
PTS_S = Fraction(1, 1_000_000)
# NUT leaves well-known first bytes out of packets up to this size, and we read them by offset.
_NUT_ELIDES_UP_TO = 4096

Columns = tuple[Any, ...]
NewFile = Callable[..., AppendFile]


class ItemEncoder:
    """Any kind of stream, as a line of JSON an item."""

    def __init__(self, entry: StreamEntry, new_file: NewFile) -> None:
        self.entry, self.new_file = entry, new_file
        self.file: AppendFile | None = None

    def encode(self, item: Item) -> Columns | None:
        """None if the item can never be read, like H.264 before its first keyframe."""
        if self.entry.kind == "events" and not isinstance(item.data, str):
            raise TypeError(f"an event is a name, not {type(item.data).__name__}")
        line = {"time_ns": int(item.time_ns), "data": item.data}
        text = json.dumps(line, default=lambda value: np.asarray(value).tolist())
        self.file = self.file or self.new_file(storage.VALUES)
        return self.file.size, self.file.write(f"{text}\n".encode())

    def restart(self) -> None:
        """What follows doesn't continue what came before."""

    def close(self) -> None:
        pass


class _Array(ItemEncoder):
    def encode(self, item: Item) -> Columns:
        if (array := np.asarray(item.data)).dtype.kind not in "biufc":
            raise TypeError(f"an array holds numbers, not {array.dtype}")
        np.save(npy := io.BytesIO(), array)
        self.file = self.file or self.new_file(storage.ARRAYS)
        return self.file.size, self.file.write(npy.getvalue())


class _Imu(ItemEncoder):
    def encode(self, item: Item) -> Columns:
        (ax, ay, az), (gx, gy, gz) = (map(float, vector) for vector in Imu(*item.data))
        return (ax, ay, az), (gx, gy, gz)


class _Gaze(ItemEncoder):
    def encode(self, item: Item) -> Columns:
        return tuple(np.nan if value is None else float(value) for value in Gaze(*item.data))


class _Probes(ItemEncoder):
    def encode(self, item: Item) -> Columns:
        return tuple(np.int64(int(time_ns)) for time_ns in item.data)


class _Skeleton(ItemEncoder):
    def encode(self, item: Item) -> Columns:
        row = storage.body_type(self.entry.details)
        count = row["confidence"].shape[0]
        if wrong := {len(joints_mm) for _, joints_mm, *_ in item.data} - {count}:
            raise ValueError(
                f"a body has {min(wrong)} joints, and the stream's layout {count}. "
                'Name the layout in the stream\'s details, such as {"layout": "coco"}'
            )
        bodies = np.array([tuple(body) for body in item.data], row)
        header = partial(storage.npy_header, row)
        self.file = self.file or self.new_file(storage.BODIES, header)
        first = self.file.size // row.itemsize
        self.file.write(bodies.tobytes())
        return first, len(bodies)


class _Audio(ItemEncoder):
    channels = 0

    def encode(self, item: Item) -> Columns:
        block = _array(item.data, np.int16, 2, "(frames, channels) int16")
        if not self.file:
            self.channels = block.shape[1]
            self.file = self.new_file(storage.AUDIO, self._header)
        if block.shape[1] != self.channels:
            raise ValueError(f"it had {self.channels} channels, and now has {block.shape[1]}")
        first = self.file.size // (2 * self.channels)
        self.file.write(block.tobytes())
        return first, len(block)

    def _header(self, body_bytes: int) -> bytes:
        rate, frame_bytes = round(self.entry.rate_hz or 0), 2 * self.channels
        unknown = 0xFFFFFFFF  # tells a player to read to the end, past WAV's 4 GiB too
        return struct.pack(
            "<4sI8sIHHIIHH4sI",
            *(b"RIFF", min(36 + body_bytes, unknown) if body_bytes else unknown, b"WAVEfmt ", 16),
            *(1, self.channels, rate, rate * frame_bytes, frame_bytes, 16),
            *(b"data", min(body_bytes, unknown) or unknown),
        )


class _Muxed(list[bytes]):
    """What FFmpeg has put out. We write it ourselves, so that a full disk is a plain `OSError`."""

    write = list.append

    def take(self) -> bytes:
        taken = b"".join(self)
        self.clear()
        return taken


class _Frames(ItemEncoder):
    """NUT needs no footer. A change of codec or of a 16-bit image's size begins a new part."""

    def __init__(self, entry: StreamEntry, new_file: NewFile) -> None:
        super().__init__(entry, new_file)
        self.container: av.container.OutputContainer | None = None
        self.form: tuple[Any, ...] = ()
        self.part, self.pts, self.key_pts = -1, -1, 0
        self.origin_ns: int | None = None
        self.awaits_keyframe = True

    def restart(self) -> None:
        self.awaits_keyframe, self.origin_ns = True, None

    def encode(self, item: Item) -> Columns | None:
        packet = self._colour(item.data) if self.entry.kind == "video" else self._exact(item.data)
        if packet is None:
            return None
        assert self.container is not None
        assert self.file is not None
        packet.stream, packet.time_base = self.stream, PTS_S
        packet.pts = packet.dts = self._next_pts(int(item.time_ns))
        if packet.is_keyframe:
            self.key_pts = self.pts
        size = packet.size
        self.container.mux_one(packet)
        self.file.write(self.muxed.take())
        return self.file.size - size, size, self.part, self.pts, self.key_pts

    def close(self) -> None:
        container, self.container = self.container, None
        if container:
            container.close()  # with no index, NUT has nothing left to write

    def _next_pts(self, time_ns: int) -> int:
        """Follows the device's clock, but only ever rises."""
        if self.origin_ns is None or (time_ns - self.origin_ns) // 1000 <= self.pts:
            pause_us = round(1e6 / (self.entry.rate_hz or 30))
            self.origin_ns = time_ns - 1000 * (self.pts + pause_us if self.pts >= 0 else 0)
        self.pts = (time_ns - self.origin_ns) // 1000
        return self.pts

    def _colour(self, data: Any) -> "av.Packet[Any] | None":
        if not isinstance(data, Packet):
            jpeg = io.BytesIO()
            image = Image.fromarray(_array(data, np.uint8, 3, "a Packet or (H, W, 3) uint8"))
            image.save(jpeg, "JPEG", quality=JPEG_QUALITY)
            data = Packet("mjpeg", jpeg.getvalue())
        if data.codec not in ("mjpeg", "h264"):
            raise ValueError(f'a packet\'s codec is mjpeg or h264, not "{data.codec}"')
        if not data.payload or (self.awaits_keyframe and not data.keyframe):
            return None
        payload = bytes(data.payload)
        packet = av.Packet(b"\0" + payload if payload.startswith(b"\0\0\1") else payload)
        if self.form != (data.codec,):
            if not (size_px := _size_px(data.codec, packet)):
                return None
            width, height = size_px
            container = self._new_part((data.codec,))
            self.stream: Any = container.add_mux_stream(data.codec, width=width, height=height)
            self.stream.time_base = PTS_S
        packet.is_keyframe, self.awaits_keyframe = data.keyframe, False
        return packet

    def _exact(self, data: Any) -> "av.Packet[Any]":
        image = _array(data, np.uint16, 2, "(H, W) uint16")
        if self.form != image.shape:
            self.stream = self._new_part(image.shape).add_stream("ffvhuff")
            self.stream.height, self.stream.width = image.shape
            self.stream.pix_fmt, self.stream.time_base = "gray16le", PTS_S
            self.stream.codec_context.thread_count = 1
        (packet,) = self.stream.encode(av.VideoFrame.from_ndarray(image, "gray16le"))
        if packet.size <= _NUT_ELIDES_UP_TO:
            packet = av.Packet(bytes(packet).ljust(_NUT_ELIDES_UP_TO + 4, b"\0"))
        packet.is_keyframe = True
        return packet  # type: ignore[no-any-return]

    def _new_part(self, form: tuple[Any, ...]) -> av.container.OutputContainer:
        self.close()
        self.form, self.part, self.pts, self.origin_ns = form, self.part + 1, -1, None
        self.file = self.new_file(f"part-{self.part:03}.nut")
        options = {"flush_packets": "1", "write_index": "0"}
        self.muxed = _Muxed()
        self.container = av.open(
            self.muxed, "w", "nut", container_options=options, buffer_size=1 << 20
        )
        return self.container


def _size_px(codec: str, packet: "av.Packet[Any]") -> tuple[int, int] | None:
    decoder: Any = av.CodecContext.create(codec, "r")
    decoder.thread_count = 1
    try:
        frames = decoder.decode(packet) + decoder.decode(None)
    except av.FFmpegError:
        return None
    return (frames[0].width, frames[0].height) if frames else None


def _array(data: Any, dtype: type, dimensions: int, expected: str) -> np.ndarray:
    if not isinstance(data, np.ndarray):
        raise TypeError(f"expected {expected}, not {type(data).__name__}")
    if data.dtype != dtype or data.ndim != dimensions:
        raise TypeError(f"expected {expected}, not {data.shape} {data.dtype}")
    return np.ascontiguousarray(data)


def encoder_for(entry: StreamEntry, new_file: NewFile) -> ItemEncoder:
    encoders = {"imu": _Imu, "gaze": _Gaze, "skeleton": _Skeleton, "audio": _Audio}
    encoders |= {"array": _Array, storage.PROBES: _Probes}
    encoders |= dict.fromkeys(storage.FRAME_KINDS, _Frames)
    return encoders.get(entry.kind, ItemEncoder)(entry, new_file)
