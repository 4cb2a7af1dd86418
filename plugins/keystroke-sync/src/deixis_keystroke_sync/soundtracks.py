"""A stream's sound in the two forms that are compared: a coarse outline and the waveform."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from deixis.sessions import AudioStream
from deixis_keystroke_sync.evidence import Floats

Signal = NDArray[np.float32]

RATE_HZ = 4000
"""Most of the energy of speech lies below half of this."""
OUTLINE_HZ = 50
FRAME = 128
BAND_EDGES = (4, 9, 14, 19, 25, 32, 40, 49, 60)
"""In bins of a frame's spectrum: from 125 to 1875 Hz."""
TREND_FRAMES = 15
BLOCK_S = 30
LONGEST_GAP_NS = 30 * 10**9
LONGEST_OVERLAP_NS = 10**9 // 4


class Soundtrack:
    """Successive items of an audio stream, with silence in the gaps between them.

    A position in it is in seconds from its first sample.
    """

    def __init__(self, stream: AudioStream, runs: list[range]) -> None:
        self.stream, self._runs = stream, runs
        self.items = slice(runs[0].start, runs[-1].stop)
        self.segment = int(stream.rows[runs[0].start]["segment"])

    @cached_property
    def waveform(self) -> Signal:
        rows, scale = self.stream.rows[self.items], RATE_HZ / round(self.stream.rate_hz)
        edges = np.append(rows["offset"], rows["offset"][-1] + rows["size"][-1])
        stored = np.concatenate(list(_resampled(self.stream, int(edges[0]), int(edges[-1]))))
        if len(self._runs) == 1:
            return stored
        edges = np.rint((edges - edges[0]) * scale).astype(int)
        starts = np.rint(self._starts_s * RATE_HZ).astype(int)
        spread = np.zeros(int((starts + np.diff(edges)).max()) + RATE_HZ, np.float32)
        for run in self._runs:
            first, end = run.start - self.items.start, run.stop - self.items.start
            part = stored[edges[first] : edges[end]]
            spread[starts[first] : starts[first] + len(part)] = part
        return spread

    @cached_property
    def outline(self) -> Signal:
        """(bands, frames): how much louder each band is than it is around that moment."""
        frames = sliding_window_view(self.waveform, FRAME)[:: RATE_HZ // OUTLINE_HZ]
        taper = np.hanning(FRAME).astype(np.float32)
        spectra = (
            np.abs(np.fft.rfft(block * taper)) ** 2
            for block in np.array_split(frames, len(frames) // 4096 + 1)
        )
        power = np.concatenate([np.add.reduceat(each, BAND_EDGES, 1)[:, :-1] for each in spectra]).T
        floor = np.median(power, axis=1, keepdims=True) + power.mean() / 100 + 1
        levels = np.log(power + floor)
        padded = np.pad(levels, [(0, 0), (TREND_FRAMES // 2,) * 2], "edge")
        outline: Signal = levels - sliding_window_view(padded, TREND_FRAMES, axis=1).mean(axis=2)
        return outline.clip(-2, 2)

    @property
    def length_s(self) -> float:
        last_s = self.stream.rows["size"][self.items.stop - 1] / self.stream.rate_hz
        return float(self._starts_s[-1] + last_s)

    def times_ns(self, positions_s: Floats, stamps_ns: NDArray[np.int64]) -> NDArray[np.int64]:
        """Positions as times, given the time of each of the stream's items."""
        own_ns = stamps_ns[self.items]
        slips_ns = (own_ns - own_ns[0]) - self._starts_s * 1e9
        elapsed_ns = positions_s * 1e9 + np.interp(positions_s, self._starts_s, slips_ns)
        times_ns: NDArray[np.int64] = own_ns[0] + np.rint(elapsed_ns).astype(np.int64)
        return times_ns

    @cached_property
    def _starts_s(self) -> Floats:
        """Each item's position. Samples are counted within a run, so they stay evenly spaced."""
        times_ns, offsets = self.stream.times_ns, self.stream.rows["offset"]
        firsts = np.repeat([run.start for run in self._runs], [len(run) for run in self._runs])
        runs_s = (times_ns[firsts] - times_ns[self.items.start]).clip(0) / 1e9
        starts_s: Floats = runs_s + (offsets[self.items] - offsets[firsts]) / round(
            self.stream.rate_hz
        )
        return starts_s


def soundtracks(stream: AudioStream, shortest_s: float) -> list[Soundtrack]:
    """The stream, cut at each restart, long gap and step back of its clock."""
    if not len(stream) or stream.rate_hz < RATE_HZ:
        return []
    slips_ns = np.diff(stream.times_ns) - stream.rows["size"][:-1] * 1e9 / stream.rate_hz
    cuts = (slips_ns > LONGEST_GAP_NS) | (slips_ns < -LONGEST_OVERLAP_NS)
    cuts |= np.diff(stream.segments) != 0
    runs = stream.runs
    firsts = [index for index, run in enumerate(runs) if not index or cuts[run.start - 1]]
    found = (Soundtrack(stream, runs[first:end]) for first, end in pairwise([*firsts, len(runs)]))
    return [each for each in found if each.length_s >= shortest_s]


def _resampled(stream: AudioStream, start: int, stop: int) -> Iterator[Signal]:
    """The loudest channel of each block. A mix would cancel channels of opposite phase."""
    resampler = av.AudioResampler("flt", "mono", RATE_HZ)
    step = round(BLOCK_S * stream.rate_hz)
    for first in range(start, stop, step):
        block = stream.samples(first, min(first + step, stop))
        loudest = block[::37].std(axis=0).argmax()
        frame = av.AudioFrame.from_ndarray(block[None, :, loudest].astype("f4"), "flt", "mono")
        frame.sample_rate = round(stream.rate_hz)
        yield from (np.asarray(each.to_ndarray()[0], "f4") for each in resampler.resample(frame))
    yield from (np.asarray(each.to_ndarray()[0], "f4") for each in resampler.resample(None))
