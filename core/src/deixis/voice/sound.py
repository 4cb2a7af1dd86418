"""Sound as speech models take it: one channel of float32 in [-1, 1] at 16 kHz."""

import av
import numpy as np
from numpy.typing import NDArray

from deixis.sessions.audio import Downmix

RATE_HZ = 16_000
"""The sample rate that speech models take."""
SAMPLE_NS = 1_000_000_000 // RATE_HZ
"""The length of one sample at that rate."""

Sound = NDArray[np.float32]
"""One channel at `RATE_HZ`, with samples from -1 to 1."""


class Converter:
    """Turns a stream's successive blocks into sound, with no seam between them."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = round(rate_hz)
        self._downmix = Downmix()
        self._resampler = av.AudioResampler("flt", "mono", RATE_HZ)

    def convert(self, block: NDArray[np.int16]) -> Sound:
        """`block` is (frames, channels). Its last millisecond or so comes with the next one."""
        mono: Sound = self._downmix.mix(block) / np.float32(32768)
        if self._rate_hz == RATE_HZ or not len(mono):
            return mono
        frame = av.AudioFrame.from_ndarray(mono[None], format="flt", layout="mono")
        frame.sample_rate = self._rate_hz
        return self._resampled(frame)

    def finish(self) -> Sound:
        return self._resampled(None)

    def _resampled(self, frame: av.AudioFrame | None) -> Sound:
        return joined([each.to_ndarray()[0] for each in self._resampler.resample(frame)])


def as_sound(samples: NDArray[np.int16], rate_hz: float) -> Sound:
    """A whole clip of (frames, channels) samples."""
    converter = Converter(rate_hz)
    return joined([converter.convert(samples), converter.finish()])


def joined(sounds: list[NDArray[np.generic]] | list[Sound]) -> Sound:
    """The sounds, one after another."""
    return np.concatenate([np.empty(0, np.float32), *sounds], dtype=np.float32)
