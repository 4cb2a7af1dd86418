"""How much of a loud and a soft speaker's talk is kept, and whether noise alone is."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from deixis.plugins import Registry
from deixis.voice import Detector
from tests.fakes.clocks import synchronised
from tests.fakes.librispeech import sentences
from tests.fakes.rooms import write_sounds
from tests.fakes.turns import RATE_HZ, share_inside, steady_noise, turns

LIVE_MARGINS_S = np.array([-0.25, 0.25])


def interactions_s(sound):
    samples = (sound * 32767).clip(-32767, 32767).astype(np.int16)[:, None]
    with TemporaryDirectory() as scratch:
        timeline = synchronised(write_sounds(Path(scratch, "s"), {"mic": RATE_HZ}, mic=samples))
        spans = Registry().part("segmenter", "speech", {}).build().segment(timeline)
        return np.array([(span.start_ns, span.end_ns) for span in spans]) / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", type=Path, default=Path("../shared/data/speech"))
    parser.add_argument("--trials", type=int, default=100)
    options = parser.parse_args()
    sounds = [sound for sound, _ in sentences(options.speech)]
    shares, from_noise = [], 0
    for seed in range(1000, 1000 + options.trials):
        sound, spans_s = turns(sounds, seed)
        heard_s = np.array(list(Detector().utterances([sound]))) / 1e9 + LIVE_MARGINS_S
        soft_s, kept_s = spans_s[[3, 5]], interactions_s(sound)
        pairs = (spans_s, kept_s), (soft_s, kept_s), (soft_s, heard_s)
        shares.append([share_inside(*pair) for pair in pairs])
        rng = np.random.default_rng(seed)
        noise = steady_noise(("hiss", "hum")[seed % 2], 10 * RATE_HZ, rng)
        from_noise += len(interactions_s(noise * 10 ** rng.uniform(-3, -1)))
    names = "All speech in interactions", "Soft speech in interactions", "Soft speech heard live"
    for name, each in zip(names, np.transpose(shares), strict=True):
        print(f"{name}: {each.mean():.2%}, and {each.min():.2%} in the worst trial")
    print(f"Interactions in {options.trials} recordings of hiss or hum: {from_noise}")


if __name__ == "__main__":
    main()
