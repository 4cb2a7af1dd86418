"""Reads video, depth and infrared, decoding no more than the frames asked for need."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from functools import cached_property
from itertools import chain, dropwhile, groupby
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from deixis.geometry.camera import Camera
from deixis.sessions.display import deinterlaced, shown, shown_size
from deixis.sessions.items import Packet
from deixis.sessions.media_files import open_media, pixel_aspect
from deixis.sessions.storage import Rows
from deixis.sessions.streams import Stream

SHOWN_PX = "shown_px"
"""The key in a copied video's details for the size at which all its frames are shown."""


class _Decoded(NamedTuple):
    pts: int
    frame: av.VideoFrame
    pixel_aspect: Fraction = Fraction(1)


class _Part(NamedTuple):
    file: Path
    codec: str
    extradata: bytes | None
    width: int
    height: int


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


class _Cursor:
    """Goes on decoding while the next frame lies ahead in the same group of pictures."""

    def __init__(self, rows: Rows, decode_from: Callable[[int], Iterator[_Decoded]]) -> None:
        self._rows, self._decode_from = rows, decode_from
        self._ahead: Iterator[_Decoded] = iter(())
        self._recent: deque[_Decoded] = deque(maxlen=3)
        self._index = -2

    def at(self, index: int) -> _Decoded | None:
        """That frame, or if it can't be decoded, the one that a player would be showing."""
        pts, key_pts = int(self._rows[index]["pts"]), int(self._rows[index]["key_pts"])
        recent = self._recent
        if not (recent and recent[0].pts <= pts <= recent[-1].pts):
            if not (recent and (key_pts <= recent[-1].pts <= pts or index == self._index + 1)):
                self._ahead = self._decode_from(index)
                recent.clear()
            while (not recent or recent[-1].pts < pts) and (decoded := next(self._ahead, None)):
                recent.append(decoded)
            self._index = index
        earlier = (each for each in reversed(recent) if each.pts <= pts)
        return next(earlier, recent[0] if recent else None)


class FrameStream(Stream):
    """An item's data is (H, W, 3) uint8 RGB, as a video player shows it, or for depth and
    infrared (H, W) uint16."""

    @cached_property
    def files(self) -> list[Path]:
        """The media files, one a part."""
        return sorted(self.folder.glob("part-*"))

    @cached_property
    def size_px(self) -> tuple[int, int]:
        """(width, height) of the first frame."""
        width, height = self._shown_px or self[0].data.shape[1::-1]
        return width, height

    @cached_property
    def camera(self) -> Camera | None:
        """Its calibration, for frames of `size_px`; None if it has none."""
        stored = self.details.get("camera")
        return Camera.from_json(stored).resized(*self.size_px) if stored else None

    def own_size_px(self, index: int) -> tuple[int, int]:
        """Of a frame before it is fitted into `size_px`, in a video whose size changes."""
        if not self._shown_px:
            height, width = self[index].data.shape[:2]
            return width, height
        ((_, frame, aspect),) = self._frames([index])
        return shown_size(frame, aspect)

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
    def _shown_px(self) -> tuple[int, int] | None:
        stored = self.details.get(SHOWN_PX)
        return (stored[0], stored[1]) if stored else None

    def _track(self, file: av.container.InputContainer) -> av.VideoStream:
        """A part that was remuxed has just the one."""
        return file.streams.video[min(self.details.get("track", 0), len(file.streams.video) - 1)]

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
                codec = self._track(container).codec_context
                form = (codec.name, codec.extradata, codec.width, codec.height)
                self._parts[number] = _Part(self._file(number), *form)
        return self._parts[number]

    def _open(self, part: int) -> av.container.InputContainer:
        try:
            return open_media(self._file(part))
        except av.FFmpegError as error:
            raise self._damaged(f"{self._file(part).name} won't open ({error.strerror})") from None

    def _readable(self, rows: Rows) -> int:
        last = np.flatnonzero(rows["part"] == rows[-1]["part"])
        stored = self._file(rows[-1]["part"]).stat().st_size
        return int(last[0] + np.sum(rows["offset"][last] + rows["size"][last] <= stored))

    def _data(self, indices: list[int]) -> Iterator[Any]:
        for _, frame, aspect in self._frames(indices):
            if self.kind == "video":
                yield shown(frame, aspect, self._shown_px)
            else:
                yield _in_mm(frame.to_ndarray(format="gray16le"), self.details.get("unit_mm", 1))

    def _frames(self, indices: list[int]) -> Iterator[_Decoded]:
        for part, group in groupby(indices, lambda index: int(self.rows[index]["part"])):
            wanted = list(group)
            read = self._copied if self.rows[wanted[0]]["offset"] < 0 else self._recorded
            yield from read(part, wanted)

    def _pick(self, wanted: list[int], cursor: _Cursor) -> Iterator[_Decoded]:
        for index in wanted:
            row, decoded = self.rows[index], cursor.at(index)
            # A file that was imported with a flaw plays on, unlike one that was damaged since.
            if not decoded or (decoded.pts != row["pts"] and (row["offset"] >= 0 or self._changed)):
                raise self._damaged(f"frame {index} can't be decoded")
            frame = decoded.frame
            if frame.interlaced_frame and self.kind == "video":
                before, after = (
                    cursor.at(n) if self._has(row["part"], n) else None
                    for n in (index - 1, index + 1)
                )
                frame = deinterlaced([(before or decoded).frame, frame, (after or decoded).frame])
            yield decoded._replace(frame=frame)

    def _has(self, part: int, index: int) -> bool:
        return 0 <= index < len(self) and self.rows[index]["part"] == part

    @cached_property
    def _changed(self) -> bool:
        return bool(self.verify())

    def _recorded(self, number: int, wanted: list[int]) -> Iterator[_Decoded]:
        part = self._part(number)
        decoder: Any = av.CodecContext.create(part.codec, "r")
        decoder.width, decoder.height, decoder.thread_count = part.width, part.height, 1
        if part.extradata:
            decoder.extradata = part.extradata

        def decode_from(index: int) -> Iterator[av.VideoFrame]:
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
                with suppress(av.FFmpegError):  # the cursor misses the frame, if it was wanted
                    yield from decoder.decode(packet)
            yield from decoder.decode(None)

        def timed(index: int) -> Iterator[_Decoded]:
            return (_Decoded(f.pts, f) for f in decode_from(index) if f.pts is not None)

        with part.file.open("rb") as file:
            yield from self._pick(wanted, _Cursor(self.rows, timed))

    def _copied(self, number: int, wanted: list[int]) -> Iterator[_Decoded]:
        def packets_from(key_pts: int) -> Iterator["av.Packet[Any]"]:
            # Some containers, such as MPEG-TS, seek to somewhere after the keyframe asked for.
            for back_s in (0, 1, 8, 64, None):
                source = container if back_s is not None else self._open(number)
                track = self._track(source)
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
                    with suppress(av.FFmpegError):  # the file is cut off
                        yield from chain([first], packets)
                    return

        def decode_from(index: int) -> Iterator[_Decoded]:
            for packet in packets_from(int(self.rows[index]["key_pts"])):
                with suppress(av.FFmpegError):
                    for frame in (each for each in packet.decode() if each.pts is not None):
                        aspect = first_aspect
                        if (frame.width, frame.height) != first_px:
                            aspect = packet.stream.codec_context.sample_aspect_ratio or Fraction(1)
                        yield _Decoded(frame.pts, frame, aspect)

        with closing(self._open(number)) as container:
            track = self._track(container)
            first_px, first_aspect = (track.width, track.height), pixel_aspect(track)
            yield from self._pick(wanted, _Cursor(self.rows, decode_from))


def _in_mm(values: NDArray[Any], unit_mm: float) -> NDArray[Any]:
    if unit_mm == 1:
        return values
    depth_mm = (values * float(unit_mm)).round()
    return np.where(depth_mm < 1 << 16, depth_mm, 0).astype(np.uint16)
