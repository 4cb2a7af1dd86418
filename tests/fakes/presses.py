"""Seeded sessions of an operator who never presses G, and may miss one Space."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import av
import numpy as np

from deixis.sessions import StreamInfo
from tests.fakes.clocks import REGISTRY, host_ns, pressed, synchronised, write_session
from tests.fakes.rooms import RATE_HZ, blocks


class Score(NamedTuple):
    count: int
    right: int
    """Spans that are an interaction exactly, flagged or not."""
    flagged: int
    wrong: int
    """Spans that are no interaction and have no flag."""


@cache
def phrases():
    """The simulator's synthesised voice."""
    return [
        read(path) for path in sorted((files("deixis_simulator") / "clips").glob("*.opus"))[:12]
    ]


def read(path):
    resampler = av.AudioResampler("flt", "mono", RATE_HZ)
    with av.open(str(path)) as file:
        frames = (each for frame in file.decode(audio=0) for each in resampler.resample(frame))
        return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def trial(path, seed, missing, spoken=False, alike=False):
    """With `alike`, pauses last as long as interactions, and both vary much."""
    rng = np.random.default_rng(seed)
    count = rng.integers(6, 12 if spoken else 40)
    usual_s = (4, 4) if alike else (rng.uniform(2, 12), rng.uniform(3, 6))
    spreads = (0.5, 0.5) if alike else (rng.uniform(0.2, 0.6), rng.uniform(0.1, 0.35))
    bounds_s = np.cumsum(1 + rng.lognormal(np.log(usual_s), spreads, (count, 2)))
    pressed_s = np.delete(bounds_s, [rng.integers(1, 2 * count - 1)] * missing)
    if missing and rng.random() < 0.5:
        pressed_s = np.append(pressed_s, bounds_s[-1] + 2)
    sound = np.zeros(round((bounds_s[-1] + 3) * RATE_HZ), np.int16)
    for start_s, end_s in bounds_s.reshape(-1, 2)[: count * spoken]:
        said = phrases()[rng.integers(12)][: round((end_s - start_s - 0.4) * RATE_HZ)]
        sound[round((start_s + 0.2) * RATE_HZ) :][: len(said)] = said * 20_000
    session = write_session(
        path,
        [StreamInfo("audio", "audio", "host", RATE_HZ)],
        mic=blocks(sound[: len(sound) * spoken, None], start_ns=host_ns(0)),
        keys=pressed((s, ("start", "end")[n % 2]) for n, s in enumerate(pressed_s)),
    )
    spans = REGISTRY.part("segmenter", "keystroke").build().segment(synchronised(session))
    truth = set(map(tuple, host_ns(bounds_s.reshape(-1, 2))))
    right = [(span.start_ns, span.end_ns) in truth for span in spans]
    flagged = [bool(span.flags) for span in spans]
    return Score(count, sum(right), sum(flagged), len(spans) - sum(map(max, right, flagged)))
