"""Appends to one stream's folder."""

import json
import math
from collections.abc import Callable
from contextlib import ExitStack
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import numpy as np

from deixis.kit.digests import BLOCK_BYTES
from deixis.kit.errors import InputError
from deixis.kit.progress import track
from deixis.sessions import storage
from deixis.sessions.encoders import Columns, encoder_for
from deixis.sessions.items import Item, VideoFile
from deixis.sessions.manifest import StreamEntry
from deixis.sessions.storage import AppendFile

MAX_PENDING_ROWS = 4096


class StreamWriter:
    """Data goes to disk before its row does, so every whole row can be read."""

    def __init__(self, session: Path, entry: StreamEntry) -> None:
        self.entry, self.folder = entry, session / entry.folder
        self.folder.mkdir(parents=True)
        self.count = 0
        self.files: dict[str, AppendFile] = {}
        self._row = storage.row_type(entry.kind)
        self._rows = self._new_file(storage.ITEMS, partial(storage.npy_header, self._row))
        self._checksums = AppendFile(self.folder / storage.CHECKSUMS)
        self._encoder = encoder_for(entry, self._new_file)
        self._pending: list[Columns] = []

    @property
    def size_bytes(self) -> int:
        return sum(file.size for file in list(self.files.values()))

    def write(self, item: Item, segment: int) -> None:
        time_ns = np.int64(int(item.time_ns))  # now, or a bad one would fail the whole flush
        known_ns = storage.NO_ARRIVAL if item.arrival_ns is None else np.int64(int(item.arrival_ns))
        if (columns := self._encoder.encode(item)) is not None:
            self._pending.append((time_ns, known_ns, segment, *columns))
        if len(self._pending) >= MAX_PENDING_ROWS:
            self.flush()

    def copy(self, video: VideoFile, segment_at: Callable[[int], int]) -> list[str]:
        """Returns what the file lacks."""
        frames, time_base = _frames_of(video)
        times_ns = video.times_ns
        if times_ns is None:
            times_ns = [video.offset_ns + round(pts * time_base * 10**9) for pts, _ in frames]
        part = len(self.files) - 1
        suffix = video.path.suffix.lower() if video.path.suffix[1:].isalnum() else ".video"
        copy = self._new_file(f"part-{part:03}{suffix}")
        blocks = math.ceil(video.path.stat().st_size / BLOCK_BYTES)
        with video.path.open("rb") as source:
            reads = iter(partial(source.read, BLOCK_BYTES), b"")
            for block in track(reads, f"Copying {video.path.name} (MiB)", blocks):
                copy.write(block)
        copy.sync()
        if not storage.matches(Path(copy.name), copy.checkpoint(), lambda _: None):
            raise OSError(f"the copy of {video.path} differs from it. Check the disk.")
        self.entry.details |= {"track": video.track} if video.track else {}
        skip = set(video.skip)
        for number, (time_ns, (pts, key_pts)) in enumerate(zip(times_ns, frames, strict=False)):
            if number not in skip and key_pts is not None:
                times = (time_ns, storage.NO_ARRIVAL, segment_at(time_ns))
                self._pending.append((*times, -1, 0, part, pts, key_pts))
        self.flush()
        if abs(len(times_ns) - len(frames)) > 1:
            return [f"{video.path.name} has {len(frames)} frames for {len(times_ns)} timestamps."]
        return []

    def restart(self) -> None:
        self._encoder.restart()

    def flush(self) -> None:
        rows, self._pending = self._pending, []
        if rows:
            self._rows.write(np.array(rows, self._row).tobytes())
            self.count += len(rows)
            for file in self.files.values():
                file.update_header()

    def checkpoint(self, final: bool = False) -> None:
        self.flush()
        files = {name: file.checkpoint(final) for name, file in self.files.items()}
        self._checksums.write(json.dumps({"count": self.count, "files": files}).encode() + b"\n")

    def close(self, sync: bool) -> None:
        """With `sync`, waits until the disk itself has everything."""
        with ExitStack() as files:
            for file in (*self.files.values(), self._checksums):
                files.callback(file.close)
                if sync:
                    files.callback(file.sync)
            try:
                self._encoder.close()
            finally:
                for file in self.files.values():
                    file.update_header()
                self.checkpoint(final=True)

    def _new_file(self, name: str, *header: Callable[[int], bytes]) -> AppendFile:
        self.files[name] = AppendFile(self.folder / name, *header)
        return self.files[name]


def _untimed(path: Path) -> InputError:
    return InputError(f"{path} doesn't say when each frame is shown. Convert it to MP4 or MKV.")


def _frames_of(video: VideoFile) -> tuple[list[tuple[int, int | None]], Fraction]:
    """Each frame's pts in the order shown, with that of the keyframe to decode it from."""
    frames: list[tuple[int, int | None]] = []
    keys: list[int] = []
    try:
        with av.open(video.path.resolve(), metadata_errors="replace") as container:
            stream = container.streams.video[video.track]
            time_base = stream.time_base
            if container.format.name == "avi" and stream.codec_context.has_b_frames:
                raise _untimed(video.path)
            for packet in container.demux(stream):
                if not packet.size or packet.is_corrupt:
                    continue
                if packet.pts is None:
                    raise _untimed(video.path)
                if packet.is_keyframe:
                    keys = [packet.pts, *keys[:1]]
                if not packet.is_discard:
                    # In an open GOP, a frame shown before its keyframe needs the one before.
                    frames.append((packet.pts, next((k for k in keys if k <= packet.pts), None)))
    except (av.FFmpegError, IndexError) as error:
        if not frames:
            raise InputError(f"{video.path}: no video can be read from it ({error}).") from None
    assert time_base is not None
    return sorted(frames, key=lambda frame: frame[0]), time_base
