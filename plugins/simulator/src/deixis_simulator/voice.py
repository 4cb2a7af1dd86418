"""Joins recorded phrases into sentences. `clips/README.md` says whose voice it is."""

from functools import cache
from pathlib import Path

import av
import numpy as np

from deixis_simulator.phrases import clip_name
from deixis_simulator.viewpoint import Array

CLIPS = Path(__file__).with_name("clips")
RATE_HZ = 16_000


def spoken(phrases: tuple[str, ...]) -> Array:
    """Mono int16 at `RATE_HZ`."""
    return np.concatenate([_clip(phrase) for phrase in phrases])


@cache
def _clip(phrase: str) -> Array:
    resampler = av.AudioResampler("s16", "mono", RATE_HZ)
    with av.open(CLIPS / clip_name(phrase)) as file:
        frames = [out for frame in file.decode(audio=0) for out in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])
