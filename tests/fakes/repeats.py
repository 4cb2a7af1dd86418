"""Seeded rooms in which a prompt is played again, or music loops, while people talk."""

import numpy as np

from tests.fakes.clock_trials import outcome
from tests.fakes.clocks import synchronised
from tests.fakes.rooms import RATE_HZ, Microphone, talk, write_sounds

LENGTH_S = 150


def tune(length_s, rng):
    """Plucked notes, four a second."""
    sound, times_s = (
        np.zeros(round(length_s * RATE_HZ) + RATE_HZ),
        np.arange(RATE_HZ // 2) / RATE_HZ,
    )
    for start in range(0, len(sound) - RATE_HZ, RATE_HZ // 4):
        phases = 2 * np.pi * rng.uniform(200, 700) * times_s
        note = sum(np.sin(n * phases) / n for n in (1, 2, 3)) * np.exp(-8 * times_s)
        pluck = rng.normal(0, 0.3, len(note)) * np.exp(-40 * times_s)
        sound[start : start + len(note)] += note + pluck
    return sound[:-RATE_HZ] / sound.std()


def with_prompts(rng, seed):
    """A prompt of 10 to 45 s, again and again, with 15 to 45 s of other talk after it."""
    prompt, parts = talk(rng.uniform(10, 45), seed, pause_s=0.5), []
    while sum(map(len, parts)) < LENGTH_S * RATE_HZ:
        said = talk(rng.uniform(15, 45), int(rng.integers(2**32)), pause_s=3)
        parts += [prompt, said * rng.uniform(0.3, 1)]
    return np.concatenate(parts)[: LENGTH_S * RATE_HZ]


def with_music(rng, seed):
    """A loop of 4 to 40 s, under talk that is from 12 dB softer to 10 dB louder."""
    music = np.resize(tune(rng.uniform(4, 40), rng), LENGTH_S * RATE_HZ)
    return music + talk(LENGTH_S, seed, pause_s=4) * 10 ** rng.uniform(-0.6, 0.5)


def recordings(seed):
    """Two microphones that each record 40 to 80 s, at any time, and what they heard."""
    rng = np.random.default_rng(seed)
    sound = (with_prompts, with_music)[seed % 2](rng, seed).astype(np.float32)
    echo, noise_db, microphones = rng.choice([0, 0.3, 1]), rng.uniform(-35, -10), []
    for drift_ppm in (0, rng.uniform(-100, 100)):
        length_s = rng.uniform(40, 80)
        start_s = rng.uniform(0, LENGTH_S - length_s)
        microphones.append(
            Microphone(start_s, start_s + length_s, drift_ppm, RATE_HZ, noise_db, echo)
        )
    return microphones, [each.record(sound, seed + n * 10**6) for n, each in enumerate(microphones)]


def trial(path, seed):
    """The outcome, and for how long the two recordings truly overlap."""
    (first, second), (a, b) = recordings(seed)
    timeline = synchronised(write_sounds(path, a=a, b=b))
    own, reference, track = second, first, timeline["b.audio"]
    if track.fit.method == "reference":
        own, reference, track = first, second, timeline["a.audio"]
    true_s = own.true_s(track.stream.times_ns) - reference.start_s
    true_s *= 1 + reference.drift_ppm / 1e6
    overlap_s = min(first.end_s, second.end_s) - max(first.start_s, second.start_s)
    return outcome(track, true_s * 1e9), overlap_s
