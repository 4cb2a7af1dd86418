"""Append-only files with running checksums, and the rows of each kind of stream."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from deixis.geometry.joints import Layout
from deixis.kit.digests import BLOCK_BYTES, digest
from deixis.kit.files import open_private

ITEMS = "items.npy"
CHECKSUMS = "checksums.jsonl"
AUDIO = "audio.wav"
BODIES = "bodies.npy"
ARRAYS = "arrays.bin"
VALUES = "values.jsonl"

FRAME_KINDS = ("video", "depth", "infrared")
PROBES = "probes"
"""The kind under which a clock's round trips are stored."""
NO_ARRIVAL = np.iinfo(np.int64).min
WAV_HEADER_BYTES = 44
GREW_FROM = "grew_from"
"""The key in a stream's details for its `data_checksum` before each further chapter."""

Rows = NDArray[np.void]
"""A structured array with a row for each item."""

_EXTENT = [("offset", "<i8"), ("size", "<i8")]
_COLUMNS: dict[str, list[Any]] = {
    **dict.fromkeys(FRAME_KINDS, [*_EXTENT, ("part", "<u2"), ("pts", "<i8"), ("key_pts", "<i8")]),  # noqa: RUF024
    "imu": [("accel_m_s2", "<f8", 3), ("gyro_rad_s", "<f8", 3)],
    "gaze": [
        *[("x_px", "<f8"), ("y_px", "<f8"), ("worn", "?")],
        *[("pupil_left_mm", "<f8"), ("pupil_right_mm", "<f8")],
    ],
    PROBES: [("sent_ns", "<i8"), ("received_ns", "<i8")],
}


def body_type(details: Mapping[str, Any]) -> np.dtype[np.void]:
    """A body of the skeleton stream that has these details."""
    count = len(Layout.of(details).joints)
    poses = [("joints_mm", "<f4", (count, 3)), ("orientations_wxyz", "<f4", (count, 4))]
    return np.dtype([("id", "<i8"), *poses, ("confidence", "u1", (count,))])


def row_type(kind: str) -> np.dtype[np.void]:
    times = [("time_ns", "<i8"), ("arrival_ns", "<i8"), ("segment", "<u4")]
    return np.dtype(times + _COLUMNS.get(kind, _EXTENT))


def npy_header(row: np.dtype[np.void], body_bytes: int) -> bytes:
    """Has the same length for any count, so that it can be brought up to date in place."""
    count = body_bytes // row.itemsize
    text = f"{{'descr': {row.descr}, 'fortran_order': False, 'shape': ({count:20},)}}"
    text += " " * (-(len(text) + 11) % 64) + "\n"
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode()


def count_rows(path: Path, row: np.dtype[np.void]) -> int:
    """Counts whole rows by the file's size: after a crash, its header may be behind."""
    return max(0, path.stat().st_size - len(npy_header(row, 0))) // row.itemsize


def read_rows(path: Path, row: np.dtype[np.void]) -> Rows:
    if not (count := count_rows(path, row)):
        return np.empty(0, row)
    return np.asarray(np.memmap(path, row, "r", len(npy_header(row, 0)), count))


class AppendFile:
    """Unbuffered: what `write` was given outlives the process. Only the header is rewritten."""

    def __init__(self, path: Path, header: Callable[[int], bytes] = lambda _: b"") -> None:
        self.name = str(path)
        self.size = 0
        self._header = header
        self._hasher = xxhash.xxh3_128()
        self._file = open(path, "xb", buffering=0, opener=open_private)  # noqa: SIM115
        self._write_all(header(0))

    def write(self, data: bytes) -> int:
        try:
            self._write_all(data)
        except OSError:  # on a full disk, leave no half of a row or line behind
            self._file.seek(self._file.truncate(len(self._header(self.size)) + self.size))
            raise
        self._hasher.update(data)
        self.size += len(data)
        return len(data)

    def update_header(self) -> None:
        """Deixis goes by a file's size, but other programs go by its header."""
        if header := self._header(self.size):
            self._file.seek(0)
            try:
                self._write_all(header)
            finally:
                self._file.seek(0, os.SEEK_END)

    def checkpoint(self, final: bool = False) -> dict[str, Any]:
        header = self._header(self.size)
        stored = {"from": len(header), "bytes": self.size, "xxh3_128": self._hasher.hexdigest()}
        return stored | ({"header_xxh3_128": xxhash.xxh3_128_hexdigest(header)} if final else {})

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

    def _write_all(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            left = left[self._file.write(left) :]


def last_checkpoint(folder: Path) -> dict[str, Any]:
    """The last whole line of a stream's checksums: `{count, files}`."""
    with (folder / CHECKSUMS).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - (1 << 16)))
        lines = file.read().split(b"\n")[:-1]
    checkpoint: dict[str, Any] = json.loads(lines[-1]) if lines else {"count": 0, "files": {}}
    return checkpoint


def data_checksum(folder: Path) -> str:
    """Stands for a stream's data, without its times."""
    files = last_checkpoint(folder)["files"]
    return digest([each["xxh3_128"] for name, each in files.items() if name != ITEMS])[:16]


def matches(path: Path, stored: dict[str, Any], advance: Callable[[int], None]) -> bool:
    """Whether the file still has the bytes that `AppendFile.checkpoint` described."""
    hasher, left = xxhash.xxh3_128(), stored["bytes"]
    with path.open("rb") as file:
        header = xxhash.xxh3_128_hexdigest(file.read(stored["from"]))
        while block := file.read(min(left, BLOCK_BYTES)):
            hasher.update(block)
            left -= len(block)
            advance(len(block))
        if "header_xxh3_128" in stored and (header != stored["header_xxh3_128"] or file.read(1)):
            return False
    return bool(hasher.hexdigest() == stored["xxh3_128"])
