"""Reads video, depth and infrared."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deixis.geometry.camera import Camera
from deixis.sessions.decoding import Cursor, DecodedFrame, PartReader
from deixis.sessions.display import as_rgb, deinterlaced, shown_frame, shown_size
from deixis.sessions.items import Packet
from deixis.sessions.storage import Rows
from deixis.sessions.streams import Stream

SHOWN_PX = "shown_px"
"""The key in a copied video's details for the size at which all its frames are shown."""

_idle: "WeakKeyDictionary[FrameStream, PartReader]" = WeakKeyDictionary()
"""The part that each stream read last. It is kept here, so that a stream can be pickled."""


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
        camera = Camera.of(self.details)
        return camera and camera.resized(*self.size_px)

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

    def video_frames(self, indices: list[int]) -> Iterator[av.VideoFrame]:
        """As a player shows them, but in the decoder's own format if that takes no change."""
        for _, frame, aspect in self._frames(indices):
            yield shown_frame(frame, aspect, self._shown_px)

    @property
    def _shown_px(self) -> tuple[int, int] | None:
        stored = self.details.get(SHOWN_PX)
        return (stored[0], stored[1]) if stored else None

    def _file(self, part: int) -> Path:
        for file in self.files:
            if file.stem == f"part-{part:03}":
                return file
        raise self._damaged(f"part-{part:03} is missing")

    @contextmanager
    def _open(self, index: int) -> Iterator[PartReader]:
        """The part that has this frame."""
        row = self.rows[index]
        file, part = self._file(row["part"]), _idle.pop(self, None)
        if part is None or (part.file, part.process) != (file, os.getpid()):
            try:
                part = PartReader(file, self.details.get("track", 0), self.rows, row["offset"] < 0)
            except av.FFmpegError as error:
                raise self._damaged(f"{file.name} won't open ({error.strerror})") from None
        try:
            yield part
        finally:
            _idle[self] = part

    def _readable(self, rows: Rows) -> int:
        last = np.flatnonzero(rows["part"] == rows[-1]["part"])
        stored = self._file(rows[-1]["part"]).stat().st_size
        return int(last[0] + np.sum(rows["offset"][last] + rows["size"][last] <= stored))

    def _data(self, indices: list[int]) -> Iterator[Any]:
        for _, frame, aspect in self._frames(indices):
            if self.kind == "video":
                yield as_rgb(shown_frame(frame, aspect, self._shown_px))
            else:
                yield _in_mm(frame.to_ndarray(format="gray16le"), self.details.get("unit_mm", 1))

    def _frames(self, indices: list[int]) -> Iterator[DecodedFrame]:
        for _, group in groupby(indices, lambda index: int(self.rows[index]["part"])):
            wanted = list(group)
            with self._open(wanted[0]) as part:
                yield from self._pick(wanted, part.cursor_for(self.rows["pts"][wanted].tolist()))

    def _pick(self, wanted: list[int], cursor: Cursor) -> Iterator[DecodedFrame]:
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


def _in_mm(values: NDArray[Any], unit_mm: float) -> NDArray[Any]:
    if unit_mm == 1:
        return values
    depth_mm = (values * float(unit_mm)).round()
    return np.where(depth_mm < 1 << 16, depth_mm, 0).astype(np.uint16)


def image_files(stream: FrameStream, indices: Sequence[int]) -> Iterator[bytes]:
    """A JPEG for each frame, the camera's own if it made one. Depth gives a 16-bit PNG."""
    decoded = stream.items([index for index in indices if not stream.jpeg(index)])
    for index in indices:
        yield stream.jpeg(index) or image_file(next(decoded).data)


def image_file(pixels: NDArray[Any]) -> bytes:
    """Colour pixels as a JPEG, or 16-bit ones as a PNG."""
    file = io.BytesIO()
    if pixels.ndim == 2:
        Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    else:
        Image.fromarray(pixels).save(file, "JPEG", quality=95, subsampling=0)
    return file.getvalue()
