"""Reads an audio stream by its samples or by its clock."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis.sessions import storage
from deixis.sessions.streams import Stream

MIN_GAP_NS = 2_000_000
OPPOSITE_PHASE = -0.5
"""Channels that correlate less than this have opposite polarity, and would cancel each other."""


def audio_gaps(
    times_ns: NDArray[np.int64], sizes: NDArray[Any], rate_hz: float
) -> NDArray[np.bool_]:
    """For each item but the last, whether the next one fails to begin where it ends."""
    lengths_ns = sizes[:-1] * 1e9 / rate_hz
    slips_ns = np.abs(np.diff(times_ns) - lengths_ns)
    return np.asarray(slips_ns > np.maximum(lengths_ns / 2, MIN_GAP_NS))


class Downmix:
    """Averages the channels of successive blocks, and inverts those in opposite phase first."""

    def __init__(self) -> None:
        self._products: Any = 0.0

    def mix(self, block: NDArray[np.int16]) -> NDArray[np.float32]:
        """(frames, channels) to (frames,), on the same scale."""
        samples = block.astype(np.float32)
        if samples.shape[1] == 1 or not len(samples):
            return samples[:, 0]
        self._products = self._products + np.cov(samples.T, bias=True) * len(samples)
        levels = np.sqrt(np.diag(self._products))
        loudest = levels.argmax()
        opposed = self._products[loudest] < OPPOSITE_PHASE * levels * levels[loudest]
        signs = np.where(opposed == opposed[0], 1, -1).astype(np.float32)
        return np.asarray(samples @ signs / np.float32(len(signs)))


def mono(samples: NDArray[np.int16]) -> NDArray[np.int16]:
    """A whole clip of (frames, channels) as one channel, as `Downmix` makes it."""
    return Downmix().mix(samples).round().clip(-32768, 32767).astype(np.int16)


class AudioStream(Stream):
    """Item `i` holds the `rows["size"][i]` frames from `rows["offset"][i]` on."""

    rate_hz: float

    @property
    def file(self) -> Path:
        """A WAV of all the frames, with gaps closed."""
        return self.folder / storage.AUDIO

    @cached_property
    def channels(self) -> int:
        with self.file.open("rb") as file:
            return int.from_bytes(file.read(24)[22:], "little")

    @property
    def end_ns(self) -> int:
        """When the last item ends."""
        return int(self.times_ns[-1]) + round(int(self.rows["size"][-1]) * 1e9 / self.rate_hz)

    @cached_property
    def runs(self) -> list[range]:
        """The indices of items that follow each other with no gap, step or restart."""
        breaks = audio_gaps(self.times_ns, self.rows["size"], self.rate_hz)
        breaks |= np.diff(self.segments) != 0
        starts = [0, *(np.flatnonzero(breaks) + 1).tolist()]
        return list(map(range, starts, [*starts[1:], len(self)])) if len(self) else []

    @property
    def gaps(self) -> int:
        return max(0, len(self.runs) - 1)

    def samples(self, start: int = 0, stop: int | None = None) -> NDArray[np.int16]:
        """(frames, channels), counted in frames as they are stored."""
        start, stop, _ = slice(start, stop).indices(self._stored())
        offset = storage.WAV_HEADER_BYTES + 2 * self.channels * start
        count = max(0, stop - start) * self.channels
        return np.fromfile(self.file, "<i2", count, offset=offset).reshape(-1, self.channels)

    def span(self, start_ns: int, end_ns: int, segment: int | None = None) -> NDArray[np.int16]:
        """(frames, channels) between two times of its own clock, with silence in the gaps."""
        frames_per_ns = self.rate_hz / 1e9
        span = np.zeros((max(0, round((end_ns - start_ns) * frames_per_ns)), self.channels), "<i2")
        for run in self.runs:
            rows = self.rows[run.start : run.stop]
            if segment not in (None, rows[0]["segment"]):
                continue
            times_ns = self.times_ns[run.start : run.stop]
            anchor = rows[max(0, int(np.searchsorted(times_ns, start_ns, "right")) - 1)]
            first = int(anchor["offset"]) + round(
                (start_ns - int(anchor["time_ns"])) * frames_per_ns
            )
            start = max(first, int(rows[0]["offset"]))
            stop = min(first + len(span), int(rows[-1]["offset"] + rows[-1]["size"]))
            if start < stop:
                span[start - first : stop - first] = self.samples(start, stop)
        return span

    def _stored(self) -> int:
        body_bytes = self.file.stat().st_size - storage.WAV_HEADER_BYTES
        return body_bytes // (2 * self.channels) if body_bytes > 0 and self.channels else 0

    def _data(self, indices: list[int]) -> Iterator[Any]:
        for row in self.rows[indices]:
            yield self.samples(row["offset"], row["offset"] + row["size"])
