"""Appends to one stream's folder."""

import json
import math
import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deixis.kit.digests import BLOCK_BYTES
from deixis.kit.files import make_folder
from deixis.kit.progress import track
from deixis.sessions import storage
from deixis.sessions.encoders import Columns, encoder_for
from deixis.sessions.frames import SHOWN_PX
from deixis.sessions.items import Item, VideoFile
from deixis.sessions.manifest import StreamEntry
from deixis.sessions.media_files import index_frames, remux
from deixis.sessions.storage import AppendFile
from deixis.sessions.streams import Stream

MAX_PENDING_ROWS = 4096


class StreamWriter:
    """Data goes to disk before its row does, so every whole row can be read."""

    def __init__(self, session: Path, entry: StreamEntry) -> None:
        self.entry, self.folder = entry, session / entry.folder
        make_folder(self.folder)
        self.count = 0
        self.files: dict[str, AppendFile] = {}
        self._row = storage.row_type(entry.kind)
        self._rows = self._new_file(storage.ITEMS, partial(storage.npy_header, self._row))
        self._checksums = AppendFile(self.folder / storage.CHECKSUMS)
        self._encoder = encoder_for(entry, self._new_file)
        self._pending: list[Columns] = []
        self._adopted: dict[str, Any] = {}
        """The checksums of the parts that were taken over from another stream."""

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
        frames, tick_s, size_px, restarts = index_frames(video.path, video.track)
        times_ns = video.times_ns
        if times_ns is None:
            top, bottom = 10**9 * tick_s.numerator, tick_s.denominator
            times_ns = [video.offset_ns + (pts * top + bottom // 2) // bottom for pts, _ in frames]
        part = len(self.files) - 1 + len(self._adopted)
        suffix = video.path.suffix.lower() if video.path.suffix[1:].isalnum() else ".video"
        copy = self._new_file(f"part-{part:03}{'.nut' if restarts else suffix}")
        if restarts:
            remux(video.path, video.track, copy)
            frames = index_frames(Path(copy.name), 0).frames
        else:
            blocks = math.ceil(video.path.stat().st_size / BLOCK_BYTES)
            with video.path.open("rb") as source:
                reads = iter(partial(source.read, BLOCK_BYTES), b"")
                for block in track(reads, f"Copying {video.path.name} (MiB)", blocks):
                    copy.write(block)
        copy.sync()
        if not storage.matches(Path(copy.name), copy.checkpoint(), lambda _: None):
            raise OSError(f"the copy of {video.path} differs from it. Check the disk.")
        self.entry.details |= {"track": video.track} if video.track else {}
        if not part and self.entry.kind == "video":
            self.entry.details |= {SHOWN_PX: list(size_px)}
        skip = set(video.skip)
        for number, (time_ns, (pts, key_pts)) in enumerate(zip(times_ns, frames, strict=False)):
            if number not in skip and key_pts is not None:
                times = (time_ns, storage.NO_ARRIVAL, segment_at(time_ns))
                self._pending.append((*times, -1, 0, part, pts, key_pts))
        self.flush()
        if abs(len(times_ns) - len(frames)) > 1:
            return [f"{video.path.name} has {len(frames)} frames for {len(times_ns)} timestamps."]
        return []

    def adopt(self, earlier: Stream) -> None:
        """Begins with all that `earlier` holds, if nothing was written yet. Frames must have been
        copied from files, which both streams then share."""
        before = [
            *earlier.details.get(storage.GREW_FROM, ()),
            storage.data_checksum(earlier.folder),
        ]
        self.entry.details = earlier.details | self.entry.details | {storage.GREW_FROM: before}
        if earlier.kind not in storage.FRAME_KINDS:
            for item, segment in zip(earlier, earlier.segments.tolist(), strict=True):
                self.write(item, segment)
            return
        self._adopted = storage.last_checkpoint(earlier.folder)["files"]
        del self._adopted[storage.ITEMS]
        for name in (file.name for file in earlier.folder.glob("part-*")):
            try:
                os.link(earlier.folder / name, self.folder / name)
            except OSError:  # exFAT has no links
                shutil.copy(earlier.folder / name, self.folder / name)
        self._pending += earlier.rows.tolist()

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
        files |= self._adopted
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
