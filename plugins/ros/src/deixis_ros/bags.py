"""Reads a bag's messages from its start, so that one which is cut off gives what it holds.

rosbags' own readers begin at the index, which a recorder writes last.
"""

import bz2
import io
import re
import shutil
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import zstandard
from lz4.frame import LZ4FrameDecompressor
from rosbags.rosbag1.reader import Header, ReaderError, RecordType

ROS1, MCAP, SQLITE, ZSTD = b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n", b"SQLite format 3\0", b"(\xb5/\xfd"
PART = re.compile(r"(?:_(\d+))?\.(bag(?:\.active)?|(?:mcap|db3)(?:\.zstd)?)$", re.IGNORECASE)
MAX_CHUNK_BYTES = 1 << 31
DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": LZ4FrameDecompressor,
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
}
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK = 2, 3, 4, 5, 6
"""The codes of MCAP's records."""
READ_WHAT_IS_THERE = "PRAGMA writable_schema = ON"
"""Without it, SQLite refuses a file that is shorter than its header says."""


class Record(NamedTuple):
    topic: str
    type: str
    received_ns: int
    raw: bytes
    ros1: Header | None = None
    """In a ROS 1 bag, what its publisher said of the topic."""


class CutOff(Exception):
    """The rest of the file is missing or damaged."""


def bag_files(path: Path) -> list[Path]:
    """The file itself, or the parts `_0`, `_1`... of the one recording that a folder holds."""
    if not path.is_dir():
        return [path]
    parts = [(int(m[1] or 0), file) for file in path.iterdir() if (m := PART.search(file.name))]
    numbers = {number for number, _ in parts}
    is_one = (path / "metadata.yaml").exists() or (0 in numbers and len(numbers) == len(parts))
    return [file for _, file in sorted(parts)] if is_one else []


def head(file: Path, size: int = 1 << 16) -> bytes:
    with file.open("rb") as opened:
        return opened.read(size)


def unpacked(file: Path, temporary: Path) -> Path:
    """A copy that can be read, if the file is compressed or its last messages lie beside it."""
    copy, log = temporary / file.name, file.with_name(f"{file.name}-wal")
    if head(file, 4) == ZSTD:
        cut_off = suppress(zstandard.ZstdError)  # which reading the copy will show
        with zstandard.open(file) as source, copy.open("wb") as target, cut_off:
            shutil.copyfileobj(source, target)
        return copy
    if log.is_file():  # SQLite would write to the source's folder to take the log in
        shutil.copyfile(file, copy)
        shutil.copyfile(log, temporary / log.name)
        with closing(sqlite3.connect(copy)) as database, suppress(sqlite3.Error):
            database.execute("PRAGMA wal_checkpoint")
        return copy
    return file


def connect(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)


def records(file: Path) -> Iterator[Record]:
    """In the order they were written. Raises `CutOff` after the last that can be read."""
    try:
        if (start := head(file, 16)) == SQLITE:
            yield from _sqlite(file)
            return
        with file.open("rb") as opened:
            if start.startswith(ROS1):
                opened.seek(len(ROS1))
                yield from _ros1(opened, {})
            elif start.startswith(MCAP):
                opened.seek(len(MCAP))
                yield from _mcap(opened, {}, {})
            else:
                raise CutOff
    except (ReaderError, sqlite3.Error, struct.error, LookupError, ValueError, TypeError) as error:
        raise CutOff from error


def _ros1(
    source: IO[bytes], topics: dict[int, tuple[str, str, Header]], nested: bool = False
) -> Iterator[Record]:
    index_at, end = 0, _size(source)
    while source.tell() < end:
        header = _fields(_sized(source, end))
        kind = header.get_uint8("op")
        if kind == RecordType.CHUNK and not nested:
            # The size of the chunk that was being written is still 0.
            size = _unpack(source, "<I")[0] or MAX_CHUNK_BYTES
            chunk = source.read(min(size, end - source.tell()))
            yield from _ros1(_expanded(chunk, header.get_string("compression")), topics, True)
            continue
        data = _sized(source, end)
        if kind == RecordType.MSGDATA:
            topic, type_name, fields = topics[header.get_uint32("conn")]
            yield Record(topic, type_name, header.get_time("time"), data, fields)
        elif kind == RecordType.CONNECTION:
            topic, fields = _absolute(header.get_string("topic")), _fields(data)
            type_name = fields.get_string("type").replace("/", "/msg/")
            topics[header.get_uint32("conn")] = topic, type_name, fields
        elif kind == RecordType.BAGHEADER:
            index_at = header.get_uint64("index_pos")
    if not nested and not 0 < index_at <= end:
        raise CutOff


def _mcap(
    source: IO[bytes],
    types: dict[int, str],
    topics: dict[int, tuple[str, str]],
    nested: bool = False,
) -> Iterator[Record]:
    end = _size(source)
    while not nested or source.tell() < end:
        kind, size = _unpack(source, "<BQ")
        start = source.tell()
        if kind == FOOTER:
            return
        if kind == CHUNK and not nested:
            source.seek(28, io.SEEK_CUR)
            compression = _sized(source, end).decode()
            chunk = source.read(min(_unpack(source, "<Q")[0], end - source.tell()))
            yield from _mcap(_expanded(chunk, compression), types, topics, True)
        if start + size > end or not kind:
            raise CutOff
        if kind == MESSAGE:
            channel, received_ns = _unpack(source, "<H4xQ8x")
            yield Record(*topics[channel], received_ns, _message(source.read(max(size - 22, 0))))
        elif kind == SCHEMA:
            (schema,) = _unpack(source, "<H")
            types[schema] = _sized(source, end).decode()
        elif kind == CHANNEL:
            channel, schema = _unpack(source, "<HH")
            topics[channel] = _absolute(_sized(source, end).decode()), types.get(schema, "")
        source.seek(start + size)


def _sqlite(file: Path) -> Iterator[Record]:
    with closing(connect(file)) as database:
        database.execute(READ_WHAT_IS_THERE)
        listed = database.execute("SELECT id, name, type FROM topics")
        topics = {key: (_absolute(name), type_name) for key, name, type_name in listed}
        rows = database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id")
        for key, received_ns, data in rows:
            yield Record(*topics[key], received_ns, _message(data))


def _expanded(chunk: bytes, compression: str) -> io.BytesIO:
    """As much as a chunk gives, though it be cut off."""
    if compression in ("", "none"):
        return io.BytesIO(chunk)
    try:
        return io.BytesIO(DECOMPRESSORS[compression]().decompress(chunk))
    except (OSError, RuntimeError, zstandard.ZstdError) as error:
        raise CutOff from error


def _message(data: bytes) -> bytes:
    """A recorder may compress each message by itself."""
    return _expanded(data, "zstd").getvalue() if data.startswith(ZSTD) else data


def _absolute(topic: str) -> str:
    return f"/{topic.strip('/')}"


def _size(source: IO[bytes]) -> int:
    here, end = source.tell(), source.seek(0, io.SEEK_END)
    source.seek(here)
    return end


def _unpack(source: IO[bytes], layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, source.read(struct.calcsize(layout)))


def _sized(source: IO[bytes], end: int) -> bytes:
    """Bytes that follow their count. A damaged count must not be believed."""
    (size,) = _unpack(source, "<I")
    if size > end - source.tell():
        raise CutOff
    return source.read(size)


def _fields(data: bytes) -> Header:
    """ROS 1's `name=value` pairs."""
    return Header.read(io.BytesIO(struct.pack("<I", len(data)) + data))
