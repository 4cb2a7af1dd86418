"""Two real speakers who take turns in a simulated room, one of them softer."""

import numpy as np

RATE_HZ = 16_000


def trimmed(sound):
    """Without the clip's own silence at each end, found by its level."""
    levels = np.sqrt(np.convolve(sound**2, np.ones(320) / 320, "same"))
    loud = np.flatnonzero(levels > 0.2 * sound.std())
    return sound[loud[0] : loud[-1]]


def steady_noise(kind, length, rng):
    """With a standard deviation of 1."""
    noise = rng.normal(size=length)
    if kind == "hum":
        phases = 2 * np.pi * rng.choice([50, 60]) * np.arange(length) / RATE_HZ
        noise = 0.05 * noise + sum(np.sin(n * phases) / n for n in range(1, 8))
    return noise / noise.std()


def turns(sounds, seed):
    """The sound, and the (start_s, end_s) of each turn. The fourth and the last are 3 to 15 dB
    softer than the others, and 6 to 30 dB above the hiss or hum."""
    rng = np.random.default_rng(seed)
    softer_db, longest_pause_s = rng.uniform(3, 15), rng.choice([0.3, 0.8, 2])
    parts, spans_s = [np.zeros(rng.integers(RATE_HZ))], []
    for turn, index in enumerate(rng.permutation(len(sounds))[:6]):
        said = trimmed(sounds[index])
        level = 0.05 * 10 ** (-softer_db / 20 if turn in (3, 5) else 0)
        start_s = sum(map(len, parts)) / RATE_HZ
        spans_s.append((start_s, start_s + len(said) / RATE_HZ))
        pause = np.zeros(round(rng.uniform(0.1, longest_pause_s) * RATE_HZ))
        parts += [said * level / said.std(), pause]
    sound = np.concatenate(parts)
    noise = steady_noise(rng.choice(["hiss", "hum"]), len(sound), rng)
    sound += noise * level * 10 ** (-rng.uniform(6, 30) / 20)
    return sound.astype(np.float32), np.array(spans_s)


def share_inside(spans_s, found_s):
    """How much of these spans lies in those found, which don't overlap each other."""
    spans_s, found_s = np.reshape(spans_s, (-1, 1, 2)), np.reshape(found_s, (-1, 2))
    shared_s = np.minimum(spans_s[..., 1], found_s[:, 1]) - np.maximum(
        spans_s[..., 0], found_s[:, 0]
    )
    return shared_s.clip(0).sum() / np.diff(spans_s).sum()
