"""Seeded trials of each kind of evidence, each with the true error beside the stated one."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from deixis.sessions import Item, StreamInfo
from tests.fakes.clocks import (
    GAZE,
    Clock,
    host_ns,
    logged,
    pressed,
    probes,
    samples,
    synchronised,
    write_session,
)
from tests.fakes.rooms import Microphone, talk, write_sounds

NAMES = ("start", "canonical", "end")


class Outcome(NamedTuple):
    method: str
    true_ms: float
    """The worst of all items, but for those between two pieces, which are flagged."""
    stated_ms: float


def outcome(track, true_ns):
    if not (pieces := track.fit.pieces):
        return Outcome("none", np.nan, np.nan)
    true_ns, counted = np.asarray(true_ns), np.ones(len(true_ns), bool)
    for earlier, later in pairwise(pieces):
        counted &= (true_ns < earlier.end_ns) | (true_ns > later.start_ns)
    worst_ns = np.abs(track.times_ns - true_ns)[counted].max()
    return Outcome(track.fit.method, worst_ns / 1e6, max(p.error_ns for p in pieces) / 1e6)


def _device(rng, stepping):
    """A take of 4 s to 2 minutes. A stepping clock jumps by 20 ms to 2 s, at any moment."""
    length_s = np.exp(rng.uniform(np.log(4), np.log(120)))
    step_s = rng.choice([-1, 1]) * np.exp(rng.uniform(np.log(0.02), np.log(2)))
    steps = ((rng.uniform(0.02, 0.98) * length_s, step_s),) * stepping
    times_s = np.arange(0, length_s, 1 / rng.choice([5, 15, 30]))
    return Clock(drift_ppm=rng.uniform(-400, 400), steps=steps), times_s


def arrivals(path, seed, stepping=False):
    rng = np.random.default_rng(seed)
    clock, times_s = _device(rng, stepping)
    times_s = times_s[rng.random(len(times_s)) > 0.03]
    late_s = rng.uniform(0.001, 0.008) + rng.exponential(rng.uniform(0.001, 0.015), len(times_s))
    session = write_session(path, device=samples(clock, times_s, late_s))
    return outcome(synchronised(session)["device.gaze"], host_ns(times_s))


def round_trips(path, seed, stepping=False):
    rng = np.random.default_rng(seed)
    clock, times_s = _device(rng, stepping)
    sent_s = np.arange(0, times_s[-1], rng.choice([0.1, 0.25]))
    session = write_session(path, device=samples(clock, times_s) + probes(clock, sent_s, seed))
    return outcome(synchronised(session)["device.gaze"], host_ns(times_s))


def _marks_s(rng):
    marks_s = 5 + np.cumsum(rng.uniform(1.5, 6, rng.choice([1, 2, 3, 6, 12, 30, 90])))
    return marks_s, np.arange(0, marks_s[-1] + 5, 1.0)


def _named(marks_s):
    return [(time_s, NAMES[index % 3]) for index, time_s in enumerate(marks_s)]


def logged_marks(path, seed):
    """The recorder's marks reach a device after a delay."""
    rng = np.random.default_rng(seed)
    clock, (marks_s, times_s) = Clock(drift_ppm=rng.uniform(-400, 400)), _marks_s(rng)
    copies = _named(marks_s + rng.uniform(0.002, rng.uniform(0.01, 0.06), len(marks_s)))
    device = samples(clock, times_s) + logged(clock, copies)
    session = write_session(path, keys=pressed(_named(marks_s)), device=device)
    return outcome(synchronised(session)["device.gaze"], host_ns(times_s))


def typed_marks(path, seed):
    """Read off two videos to a frame, or roughly and typed to a tenth of a second."""
    rng = np.random.default_rng(seed)
    (marks_s, times_s), first = _marks_s(rng), Clock(0)
    second = Clock(round(rng.uniform(-4e9, 4e9)), rng.uniform(-100, 100))
    error_s, unit_ns = ((0.01, 1e9 / 30), (0.05, 1e8), (0.1, 1e8))[seed % 3]

    def device(clock):
        read_ns = np.array(clock(marks_s + rng.normal(0, error_s, len(marks_s))))
        typed = _named(np.rint(read_ns / unit_ns) * unit_ns)
        return samples(clock, times_s) + [Item("marks", round(ns), name) for ns, name in typed]

    streams = GAZE, StreamInfo("marks", "events", "device")
    session = write_session(path, streams, first=device(first), second=device(second))
    return outcome(synchronised(session)["second.gaze"], first(times_s))


def sound(path, seed, phrases=None):
    """From a dry room to one whose echo is four times the direct sound, up to 3 m further away."""
    rng = np.random.default_rng(seed)
    said = talk(rng.uniform(25, 60), seed, phrases)
    echo, noise_db = rng.choice([0, 0.3, 1, 4]), rng.uniform(-25, -5)
    first = Microphone(noise_db=noise_db, echo=echo)
    second = Microphone(rng.uniform(0, 10), None, rng.uniform(-200, 200), 8000, noise_db, echo)
    session = write_sounds(path, a=first.record(said, seed), b=second.record(said, seed + 10**6))
    track, travel_s = synchronised(session)["b.audio"], rng.uniform(-3, 3) / 343
    return outcome(track, (second.true_s(track.stream.times_ns) + travel_s) * 1e9)


def unrelated(path, seed, phrases=None):
    """Whether two talks are tied. With `phrases`, both are made of those, in different orders."""
    rng, sounds = np.random.default_rng(seed), {}
    for name in "ab":
        own_seed = int(rng.integers(2**32))
        microphone = Microphone(noise_db=rng.uniform(-40, -5), echo=rng.choice([0, 1]))
        said = talk(rng.uniform(15, 45), own_seed, phrases, rng.choice([1, 8]))
        sounds[name] = microphone.record(said, own_seed)
    return all(fit.pieces for fit in synchronised(write_sounds(path, **sounds)).clocks.values())


KINDS = {
    "probes": round_trips,
    "probes, with a step": lambda path, seed: round_trips(path, seed, stepping=True),
    "arrivals": arrivals,
    "arrivals, with a step": lambda path, seed: arrivals(path, seed, stepping=True),
    "logged marks": logged_marks,
    "typed marks": typed_marks,
    "sound": sound,
}
