"""Finds frames in a stream's media files, decoding no more than those asked for need."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any, NamedTuple

import av

from deixis.sessions.media_files import open_media, pixel_aspect
from deixis.sessions.storage import Rows

ONE_THREAD_PX = 1280 * 720
"""Up to this many pixels, more threads cost more than they save."""
MAX_KEYFRAMES_BACK = 4
PROGRESSIVE = 1
"""FFmpeg's number for that field order."""


class DecodedFrame(NamedTuple):
    pts: int
    frame: av.VideoFrame
    pixel_aspect: Fraction = Fraction(1)


class Wanted:
    """The frames that are asked for now. Any that comes after them may be asked for next."""

    def __init__(self) -> None:
        self._pts: set[int] = set()
        self._last_pts = 0

    def go_on_to(self, pts: Collection[int]) -> bool:
        """Returns whether decoding can go on, as none of these was left out or handed out."""
        can_go_on = bool(self._pts) and min(pts) > self._last_pts
        self._pts, self._last_pts = set(pts), max(pts)
        return can_go_on

    def can_spare(self, pts: int | None) -> bool:
        return pts is not None and pts < self._last_pts and pts not in self._pts


class Cursor:
    """Goes on decoding while the next frame lies ahead in the same group of pictures."""

    def __init__(self, rows: Rows, decode_from: Callable[[int], Iterator[DecodedFrame]]) -> None:
        self._rows, self._decode_from = rows, decode_from
        self._ahead: Iterator[DecodedFrame] = iter(())
        self._recent: deque[DecodedFrame] = deque(maxlen=3)
        self._index = -2

    def rewind(self) -> None:
        """Has the next frame decoded from its keyframe."""
        self._recent.clear()

    def at(self, index: int) -> DecodedFrame | None:
        """That frame, or if it can't be decoded, the one that a player would be showing."""
        pts, key_pts = int(self._rows[index]["pts"]), int(self._rows[index]["key_pts"])
        recent = self._recent
        if not (recent and recent[0].pts <= pts <= recent[-1].pts):
            if not (recent and (key_pts <= recent[-1].pts <= pts or index == self._index + 1)):
                self._seek(index)
            while (not recent or recent[-1].pts < pts) and (decoded := next(self._ahead, None)):
                recent.append(decoded)
            self._index = index
        earlier = (each for each in reversed(recent) if each.pts <= pts)
        return next(earlier, recent[0] if recent else None)

    def _seek(self, index: int) -> None:
        """Video that refreshes gradually gives no picture until well after each keyframe, so
        decoding may have to begin at an earlier one."""
        rows, wanted = self._rows, self._rows[index]
        for _ in range(MAX_KEYFRAMES_BACK):
            self._ahead = self._decode_from(index)
            self._recent.clear()
            self._recent.extend(islice(self._ahead, 1))
            if self._recent and self._recent[0].pts <= wanted["pts"]:
                return
            key = rows[index][["part", "key_pts"]]
            while index >= 0 and rows[index][["part", "key_pts"]] == key:
                index -= 1
            if index < 0 or rows[index]["part"] != wanted["part"]:
                return


class PartReader:
    """Worth keeping: opening a file reads its whole index, and the next frame is often the one
    after the last."""

    def __init__(self, file: Path, track: int, rows: Rows, is_copied: bool) -> None:
        self.file, self.process = file, os.getpid()
        part, self._wanted = OpenPart(file, track), Wanted()
        read = (
            partial(part.copied, rows, self._wanted) if is_copied else partial(part.recorded, rows)
        )
        self._cursor = Cursor(rows, read)

    def cursor_for(self, pts: Collection[int]) -> Cursor:
        if not self._wanted.go_on_to(pts):
            self._cursor.rewind()
        return self._cursor


class OpenPart:
    """One media file of a stream."""

    def __init__(self, file: Path, track: int) -> None:
        self.file = file
        self._container = open_media(file)
        # A part that was remuxed has just the one track.
        self._track = min(track, len(self._container.streams.video) - 1)
        video = self._container.streams.video[self._track]
        self._codec: Any = video.codec_context
        self._codec.thread_count = int(video.width * video.height <= ONE_THREAD_PX)
        self._first_px, self._first_aspect = (video.width, video.height), pixel_aspect(video)
        # Deinterlacing needs a frame's neighbours, and HEVC's layers may refer to "spare" frames.
        self._may_skip = self._codec.name == "h264" and self._codec.field_order == PROGRESSIVE

    def recorded(self, rows: Rows, index: int) -> Iterator[DecodedFrame]:
        """From the keyframe that `index` needs on, of packets whose place the rows give."""
        part = rows[index]["part"]
        while rows[index]["pts"] != rows[index]["key_pts"]:
            index -= 1
        self._codec.flush_buffers()
        with self.file.open("rb") as file:
            for row in rows[index:]:
                if row["part"] != part:
                    break
                file.seek(row["offset"])
                packet = av.Packet(file.read(row["size"]))
                packet.pts = int(row["pts"])
                yield from self._decode(packet)
        yield from self._decode(None)

    def copied(self, rows: Rows, wanted: Wanted, index: int) -> Iterator[DecodedFrame]:
        """The same, of an imported file. It may leave out frames that aren't `wanted`."""
        for packet in self._packets_from(int(rows[index]["key_pts"])):
            is_spare = self._may_skip and wanted.can_spare(packet.pts)
            self._codec.skip_frame = "NONREF" if is_spare else "DEFAULT"
            for pts, frame, _ in self._decode(packet):
                aspect = self._first_aspect
                if (frame.width, frame.height) != self._first_px:
                    aspect = self._codec.sample_aspect_ratio or Fraction(1)
                yield DecodedFrame(pts, frame, aspect)

    def _decode(self, packet: "av.Packet[Any] | None") -> list[DecodedFrame]:
        with suppress(av.FFmpegError):  # the cursor misses the frame, if it was wanted
            return [DecodedFrame(f.pts, f) for f in self._codec.decode(packet) if f.pts is not None]
        return []

    def _packets_from(self, key_pts: int) -> Iterator["av.Packet[Any]"]:
        # Some containers, such as MPEG-TS, seek to somewhere after the keyframe asked for.
        for back_s in (0, 1, 8, 64, None):
            source = self._container if back_s is not None else open_media(self.file)
            track = source.streams.video[self._track]
            if back_s is not None:
                try:
                    source.seek(key_pts - int(back_s / (track.time_base or 1)), stream=track)
                except av.FFmpegError:
                    continue
            self._codec.flush_buffers()
            packets = dropwhile(
                lambda packet: not packet.is_keyframe or (packet.pts or 0) < key_pts,
                source.demux(track),
            )
            with suppress(av.FFmpegError):  # the file is cut off
                if (first := next(packets, None)) is not None and first.pts == key_pts:
                    yield from chain([first], packets)
                    return
