"""Reads a stream: its times come from an index, and data is read only when asked for."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.sessions import storage
from deixis.sessions.items import Body, Gaze, Imu, Item
from deixis.sessions.manifest import StreamEntry
from deixis.sessions.storage import Rows

GAP_PERIODS = 1.75
"""A pause counts as a gap when it is this many times the usual one."""


class Stream:
    """Items in the order they were written. Times are raw, so a clock's step may take them back."""

    def __init__(self, session: Path, entry: StreamEntry) -> None:
        self.name = f"{entry.device}.{entry.name}"
        self.device, self.short_name = entry.device, entry.name
        self.kind, self.clock, self.rate_hz = entry.kind, entry.clock, entry.rate_hz
        self.required, self.details, self.dropped = entry.required, entry.details, entry.dropped
        self.folder = session / entry.folder

    @cached_property
    def rows(self) -> Rows:
        """One record an item. `imu` and `gaze` have a column for each field of their data."""
        try:
            rows = storage.read_rows(self.folder / storage.ITEMS, storage.row_type(self.kind))
            return rows[: self._readable(rows)] if len(rows) else rows
        except FileNotFoundError as error:
            raise self._damaged(f"{Path(error.filename).name} is missing") from None

    @cached_property
    def times_ns(self) -> NDArray[np.int64]:
        return np.array(self.rows["time_ns"], np.int64)

    @property
    def arrivals_ns(self) -> NDArray[np.int64]:
        """When each item reached the host, where `has_arrival`."""
        return np.array(self.rows["arrival_ns"], np.int64)

    @property
    def has_arrival(self) -> NDArray[np.bool_]:
        return np.asarray(self.rows["arrival_ns"] != storage.NO_ARRIVAL)

    @property
    def segments(self) -> NDArray[np.int64]:
        """Of each item's clock: 0, and one more after each restart. The host's is always 0."""
        return np.array(self.rows["segment"], np.int64)

    @cached_property
    def checksum(self) -> str:
        """Stands for the content, from stored checksums and the files' sizes."""
        checkpoint = self._checkpoint()
        names = {storage.ITEMS, *checkpoint["files"]}
        paths = [self.folder / name for name in sorted(names)]
        return digest(
            checkpoint, [path.stat().st_size if path.exists() else None for path in paths]
        )

    @property
    def gaps(self) -> int:
        """How often items were missed or the clock jumped; 0 for an irregular stream."""
        if self.kind == "events" or len(self) < 3:
            return 0
        pauses_ns = np.diff(self.times_ns)
        if self.kind not in storage.FRAME_KINDS and not self.rate_hz:
            return 0
        usual_ns = max(float(np.median(pauses_ns)), 1e9 / self.rate_hz if self.rate_hz else 0)
        return int(np.sum((pauses_ns > GAP_PERIODS * usual_ns) | (pauses_ns < 0)))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Item]:
        return self.items(range(len(self)))

    def __getitem__(self, index: int) -> Item:
        (item,) = self.items([range(len(self))[index]])
        return item

    def __repr__(self) -> str:
        return f"<{self.kind} stream {self.name}>"

    def items(self, indices: Iterable[int] | NDArray[np.integer]) -> Iterator[Item]:
        """Rising indices are fastest."""
        wanted = [int(index) for index in indices]
        for data, index in zip(self._data(wanted), wanted, strict=True):
            arrival_ns = int(self.rows[index]["arrival_ns"])
            known_ns = None if arrival_ns == storage.NO_ARRIVAL else arrival_ns
            yield Item(self.name, int(self.rows[index]["time_ns"]), data, known_ns)

    def between(self, start_ns: int, end_ns: int) -> Iterator[Item]:
        """The items with `start_ns <= time_ns < end_ns`, on the stream's own clock."""
        return self.items(np.flatnonzero((self.times_ns >= start_ns) & (self.times_ns < end_ns)))

    def nearest(self, time_ns: int) -> int:
        """The index of the item nearest to a time on the stream's own clock."""
        return int(np.argmin(np.abs(self.times_ns - time_ns)))

    def verify(self, advance: Callable[[int], None] = lambda _: None) -> list[str]:
        """Reads every checksummed byte, and names the files that have changed."""
        return [
            f"{path} {'differs from its checksum' if path.exists() else 'is missing'}."
            for name, stored in self._checkpoint()["files"].items()
            if not (path := self.folder / name).exists()
            or not storage.matches(path, stored, advance)
        ]

    @property
    def unchecked(self) -> int:
        """How many items came after the last checksum, because the recorder was killed."""
        return max(0, len(self) - int(self._checkpoint()["count"]))

    @property
    def lost(self) -> int:
        """How many items were written and are gone, as after a power cut or a broken-off copy."""
        return max(0, int(self._checkpoint()["count"]) - len(self))

    def _checkpoint(self) -> dict[str, Any]:
        try:
            return storage.last_checkpoint(self.folder)
        except (FileNotFoundError, ValueError):
            raise self._damaged(f"{storage.CHECKSUMS} can't be read") from None

    def _readable(self, rows: Rows) -> int:
        """How many rows have their data: a power cut may keep a row and lose what it points to."""
        return int(np.searchsorted(rows["offset"] + rows["size"], self._stored(), "right"))

    def _stored(self) -> int:
        """The data file's length, in the unit of `offset` and `size`."""
        return (self.folder / storage.VALUES).stat().st_size

    def _data(self, indices: list[int]) -> Iterator[Any]:
        if not indices:
            return
        with (self.folder / storage.VALUES).open("rb") as file:
            for index in indices:
                file.seek(self.rows[index]["offset"])
                try:
                    yield json.loads(file.read(self.rows[index]["size"]))["data"]
                except ValueError:
                    raise self._damaged(f"item {index} is not JSON") from None

    def _damaged(self, how: str) -> InputError:
        return InputError(f"{self.folder} is damaged: {how}. Restore it from a copy.")


class ArrayStream(Stream):
    """Each item is a whole .npy file, one after the other."""

    def _stored(self) -> int:
        return (self.folder / storage.ARRAYS).stat().st_size

    def _data(self, indices: list[int]) -> Iterator[Any]:
        for offset in self.rows["offset"][indices]:
            with (self.folder / storage.ARRAYS).open("rb") as file:
                file.seek(offset)
                yield np.lib.format.read_array(file, allow_pickle=False)


class TableStream(Stream):
    """`imu`, `gaze` and probes, whose data is in their rows."""

    def _readable(self, rows: Rows) -> int:
        return len(rows)

    def _data(self, indices: list[int]) -> Iterator[Any]:
        for index in indices:
            values = self.rows[index].item()[3:]
            if self.kind == "imu":
                yield Imu(*(tuple(vector.tolist()) for vector in values))
            elif self.kind == "gaze":
                yield Gaze(*values[:3], *(None if np.isnan(mm) else mm for mm in values[3:]))
            else:
                yield values


class SkeletonStream(Stream):
    """An item's data is the bodies that were tracked in one frame."""

    @cached_property
    def bodies(self) -> Rows:
        """Every body seen, with the fields of `Body` as columns."""
        row = storage.body_type(self.details)
        if not len(self):
            return np.empty(0, row)
        return storage.read_rows(self.folder / storage.BODIES, row)[: self.rows["size"].sum()]

    @property
    def body_items(self) -> NDArray[np.int64]:
        """For each of `bodies`, the index of its item."""
        return np.repeat(np.arange(len(self)), self.rows["size"])

    def _stored(self) -> int:
        return storage.count_rows(self.folder / storage.BODIES, storage.body_type(self.details))

    def _data(self, indices: list[int]) -> Iterator[Any]:
        for row in self.rows[indices]:
            bodies = np.array(self.bodies[row["offset"] : row["offset"] + row["size"]])
            yield tuple(Body(*body.item()) for body in bodies)
