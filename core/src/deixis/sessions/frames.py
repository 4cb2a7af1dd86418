"""Reads video, depth and infrared, decoding no more than the frames asked for need."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from functools import cached_property
from itertools import chain, dropwhile, groupby
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from deixis.sessions.items import Packet
from deixis.sessions.storage import Rows
from deixis.sessions.streams import Stream

Frames = Generator[av.VideoFrame, None, None]


class Place(NamedTuple):
    """Where FFmpeg finds a frame: at `time_s` of that video track, as `-copyts` counts."""

    file: Path
    track: int
    time_s: float


class _Part(NamedTuple):
    file: Path
    codec: str
    extradata: bytes | None
    width: int
    height: int
    tick_s: float


class Decoder:
    """Turns one live video stream's data into RGB. H.264 needs every packet, in order."""

    def __init__(self) -> None:
        self._codec: Any = None

    def decode(self, data: Packet | NDArray[np.uint8]) -> NDArray[np.uint8] | None:
        """None for a packet that gives no picture."""
        if not isinstance(data, Packet):
            return data
        if self._codec is None or self._codec.name != data.codec:
            self._codec = av.CodecContext.create(data.codec, "r")
            self._codec.thread_count = 1
        try:
            frames = self._codec.decode(av.Packet(data.payload)) if data.payload else []
        except av.FFmpegError:
            return None
        return np.asarray(frames[-1].to_ndarray(format="rgb24")) if frames else None


class FrameStream(Stream):
    """An item's data is (H, W, 3) uint8 RGB, upright, or for depth and infrared (H, W) uint16."""

    @cached_property
    def files(self) -> list[Path]:
        """The media files, one a part."""
        return sorted(self.folder.glob("part-*"))

    @cached_property
    def size_px(self) -> tuple[int, int]:
        """(width, height) of the first frame."""
        height, width = self[0].data.shape[:2]
        return width, height

    def place(self, index: int) -> Place:
        part = self._part(self.rows[index]["part"])
        return Place(part.file, self._track, int(self.rows[index]["pts"]) * part.tick_s)

    def jpeg(self, index: int) -> bytes | None:
        """The frame as the camera compressed it; None unless it is a whole, recorded JPEG."""
        row = self.rows[index]
        if self.kind != "video" or row["offset"] < 0:
            return None
        with self._file(row["part"]).open("rb") as file:
            file.seek(row["offset"])
            payload = file.read(row["size"])
        return payload if payload.startswith(b"\xff\xd8") else None

    @property
    def _track(self) -> int:
        return int(self.details.get("track", 0))

    def _file(self, part: int) -> Path:
        for file in self.files:
            if file.stem == f"part-{part:03}":
                return file
        raise self._damaged(f"part-{part:03} is missing")

    @cached_property
    def _parts(self) -> dict[int, _Part]:
        return {}

    def _part(self, number: int) -> _Part:
        if number not in self._parts:
            with self._open(number) as container:
                track = container.streams.video[self._track]
                codec = track.codec_context
                form = (codec.name, codec.extradata, codec.width, codec.height)
                self._parts[number] = _Part(self._file(number), *form, float(track.time_base or 0))
        return self._parts[number]

    def _open(self, part: int) -> av.container.InputContainer:
        try:
            return av.open(self._file(part).resolve(), metadata_errors="replace")
        except av.FFmpegError as error:
            raise self._damaged(f"{self._file(part).name} won't open ({error.strerror})") from None

    def _readable(self, rows: Rows) -> int:
        last = np.flatnonzero(rows["part"] == rows[-1]["part"])
        stored = self._file(rows[-1]["part"]).stat().st_size
        return int(last[0] + np.sum(rows["offset"][last] + rows["size"][last] <= stored))

    def _data(self, indices: list[int]) -> Iterator[Any]:
        for part, group in groupby(indices, lambda index: int(self.rows[index]["part"])):
            wanted = list(group)
            copied = self.rows[wanted[0]]["offset"] < 0
            for frame in self._copied(part, wanted) if copied else self._recorded(part, wanted):
                if self.kind != "video":
                    yield frame.to_ndarray(format="gray16le")
                else:
                    image = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                    yield np.ascontiguousarray(image)

    def _pick(self, wanted: list[int], decode_from: Callable[[int], Frames]) -> Frames:
        """Goes on decoding while the next frame lies ahead in the same group of pictures."""
        frames: Frames | None = None
        frame: av.VideoFrame | None = None
        previous = -2
        for index in wanted:
            pts, key_pts = int(self.rows[index]["pts"]), int(self.rows[index]["key_pts"])
            at = frame.pts if frame else None
            if frames is None or at is None or not (key_pts <= at <= pts or index == previous + 1):
                frames, frame = decode_from(index), None
            while frame is None or frame.pts is None or frame.pts < pts:
                if (frame := next(frames, None)) is None:
                    break
            if frame is None or frame.pts != pts:
                raise self._damaged(f"frame {index} can't be decoded")
            previous = index
            yield frame

    def _recorded(self, number: int, wanted: list[int]) -> Frames:
        part = self._part(number)
        decoder: Any = av.CodecContext.create(part.codec, "r")
        decoder.width, decoder.height, decoder.thread_count = part.width, part.height, 1
        if part.extradata:
            decoder.extradata = part.extradata

        def decode_from(index: int) -> Frames:
            while self.rows[index]["pts"] != self.rows[index]["key_pts"]:
                index -= 1
            if decoder.is_open:
                decoder.flush_buffers()
            for row in self.rows[index:]:
                if row["part"] != number:
                    break
                file.seek(row["offset"])
                packet = av.Packet(file.read(row["size"]))
                packet.pts = int(row["pts"])
                with suppress(av.FFmpegError):  # `_pick` misses the frame, if it was wanted
                    yield from decoder.decode(packet)
            yield from decoder.decode(None)

        with part.file.open("rb") as file:
            yield from self._pick(wanted, decode_from)

    def _copied(self, number: int, wanted: list[int]) -> Frames:
        def decode_from(index: int) -> Frames:
            key_pts = int(self.rows[index]["key_pts"])
            # Some containers, such as MPEG-TS, seek to somewhere after the keyframe asked for.
            for back_s in (0, 1, 8, 64, None):
                source = container if back_s is not None else self._open(number)
                track = source.streams.video[self._track]
                if back_s is not None:
                    try:
                        source.seek(key_pts - int(back_s / (track.time_base or 1)), stream=track)
                    except av.FFmpegError:
                        continue
                packets = dropwhile(
                    lambda packet: not packet.is_keyframe or (packet.pts or 0) < key_pts,
                    source.demux(track),
                )
                first = next(packets, None)
                if first is not None and first.pts == key_pts:
                    for packet in chain([first], packets):
                        with suppress(av.FFmpegError):
                            yield from packet.decode()
                    return

        with closing(self._open(number)) as container:
            yield from self._pick(wanted, decode_from)
