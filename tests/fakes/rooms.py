"""What microphones in a simulated room hear, on clocks whose truth the tests know."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

from deixis.contracts.sensor import Device
from deixis.sessions import Item, Session, SessionWriter, StreamInfo

RATE_HZ = 8000


def phrase(rng):
    """Two to four seconds of syllables, each with a pitch and vowel of its own."""
    syllables = []
    for length in rng.integers(RATE_HZ // 10, RATE_HZ // 3, rng.integers(8, 16)):
        cycles = np.cumsum(np.linspace(*rng.uniform(90, 220, 2), length)) / RATE_HZ
        sound = np.diff(np.floor(cycles), prepend=0) + rng.normal(0, 0.02, length)
        for formant_hz in rng.uniform((300, 900), (800, 2200)):
            sound = signal.lfilter(*signal.iirpeak(formant_hz, 3, RATE_HZ), sound)
        syllables.append(sound / sound.std() * np.hanning(length) * rng.uniform(0.3, 1))
    return np.concatenate(syllables)


def talk(length_s, seed, phrases=None, pause_s=2):
    """New phrases with pauses between them, or these ones again and again in any order."""
    rng, parts, total = np.random.default_rng(seed), [], 0
    while total < length_s * RATE_HZ:
        said = phrase(rng) if phrases is None else phrases[rng.integers(len(phrases))]
        parts += [said / said.std(), np.zeros(round(rng.uniform(0.1, pause_s) * RATE_HZ))]
        total += len(parts[-2]) + len(parts[-1])
    return np.concatenate(parts, dtype=np.float32)[: round(length_s * RATE_HZ)]


@dataclass(frozen=True)
class Microphone:
    start_s: float = 0
    end_s: float | None = None
    drift_ppm: float = 0
    rate_hz: int = RATE_HZ
    noise_db: float = -5
    """Relative to the speech."""
    echo: float = 1
    """The energy of the room's reverberation, relative to the direct sound."""

    def true_s(self, raw_ns):
        return self.start_s + np.asarray(raw_ns) / 1e9 / (1 + self.drift_ppm / 1e6)

    def record(self, sound, seed):
        """(frames, 1) int16. The room rings for half a second, and has one hard wall."""
        rng = np.random.default_rng([seed, 1])
        room = rng.normal(size=RATE_HZ // 2) * np.logspace(0, -3, RATE_HZ // 2)
        room[: RATE_HZ // 200] = 0
        room *= np.sqrt(self.echo) / np.linalg.norm(room)
        room[[0, rng.integers(RATE_HZ // 100, RATE_HZ // 10)]] = 1, 0.5 * bool(self.echo)
        heard = signal.oaconvolve(sound, room.astype(np.float32))[: len(sound)]
        level = heard[sound != 0].std()
        heard = signal.resample_poly(heard / level, 2, 1)
        length_s = (self.end_s or len(sound) / RATE_HZ) - self.start_s
        total, blocks = int(length_s * self.rate_hz), []
        for first in range(0, total, 1 << 20):
            frames = np.arange(first, min(first + (1 << 20), total))
            at = self.true_s(frames * 1e9 / self.rate_hz) * 2 * RATE_HZ
            below = at.astype(int).clip(0, len(heard) - 2)
            block = heard[below] + (at - below).clip(0, 1) * (heard[below + 1] - heard[below])
            # The noise is as strong in the band of the speech at any sample rate.
            noise = 10 ** (self.noise_db / 20) * np.sqrt(self.rate_hz / RATE_HZ)
            block += noise * rng.standard_normal(len(block), np.float32)
            blocks.append((1500 * block).clip(-32767, 32767).astype(np.int16))
        return np.concatenate(blocks)[:, None]


def blocks(samples, rate_hz=RATE_HZ, start_ns=0):
    """As the items of a stream called `audio`."""
    size = rate_hz // 2
    return [
        Item("audio", start_ns + first * 10**9 // rate_hz, samples[first : first + size])
        for first in range(0, len(samples), size)
    ]


def write_sounds(path, rates_hz=None, **devices):
    """An imported session. Each keyword is a device's name and its samples or items."""
    with SessionWriter.create(path, "P01", simulated=True) as session:
        for name, sound in devices.items():
            rate_hz = (rates_hz or {}).get(name, RATE_HZ)
            device = Device([StreamInfo("audio", "audio", "file", rate_hz)])
            items = blocks(sound, rate_hz) if isinstance(sound, np.ndarray) else sound
            session.add_device(name, device).write(items)
    return Session(path)
