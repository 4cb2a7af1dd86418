"""Synchronising by sound: three recordings of one simulated room, unrelated pairs, and rooms in
which a prompt or music repeats.

The talk is made of LibriSpeech clips in random order, so each clip comes back many times.
"""

import argparse
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from deixis.study.clocks import describe
from tests.fakes import clock_trials, repeats
from tests.fakes.clocks import synchronised
from tests.fakes.presses import read
from tests.fakes.rooms import Microphone, talk, write_sounds

MICROPHONES = {
    "first": Microphone(0, None, 0, 8000),
    "second": Microphone(41.3, None, 100, 11_025),
    "third": Microphone(7.77, None, -100, 16_000),
}


def long_take(folder, clips, length_s):
    said = talk(length_s, 1, clips)
    sounds = {name: each.record(said, ord(name[0])) for name, each in MICROPHONES.items()}
    rates_hz = {name: each.rate_hz for name, each in MICROPHONES.items()}
    session = write_sounds(folder / "s", rates_hz, **sounds)
    began_s = time.process_time()
    timeline = synchronised(session)
    spent_s = time.process_time() - began_s
    print(f"CPU: {spent_s:.1f} s, {spent_s / length_s:.2%} of the length")
    for name in list(MICROPHONES)[1:]:
        track = timeline[f"{name}.audio"]
        true_s, fit = MICROPHONES[name].true_s(track.stream.times_ns), describe(track.fit)
        print(
            f"{name}: {fit['method']}, {fit['drift_ppm']:.2f} ppm, at worst "
            f"{np.abs(track.times_ns / 1e9 - true_s).max() * 1e3:.2f} ms off, "
            f"{fit['error_ns'] / 1e6:.1f} ms stated"
        )


def repeating_rooms(count):
    verdicts = Counter()
    for seed in range(5000, 5000 + count):
        with TemporaryDirectory() as scratch:
            outcome, overlap_s = repeats.trial(Path(scratch, "s"), seed)
        miss = f"{outcome.true_ms:.0f} ms off with {outcome.stated_ms:.0f} stated (seed {seed})"
        verdict = "right" if outcome.true_ms <= outcome.stated_ms else miss
        overlap = "10 s or more in common" if overlap_s >= 10 else "less in common"
        kind = ("prompts", "music")[seed % 2]
        verdicts[kind, overlap, "untied" if outcome.method == "none" else verdict] += 1
    for key, number in sorted(verdicts.items()):
        print(f"{', '.join(key)}: {number}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", type=Path, default=Path("../shared/data/speech"))
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument("--rooms", type=int, default=200)
    options = parser.parse_args()
    clips = [read(path) for path in sorted(options.speech.glob("*.flac"))]
    if options.minutes:
        with TemporaryDirectory() as scratch:
            long_take(Path(scratch), clips, options.minutes * 60)
    repeating_rooms(options.rooms)
    tied = 0
    for seed in range(2000, 2000 + options.pairs):
        with TemporaryDirectory() as scratch:
            tied += clock_trials.unrelated(Path(scratch, "s"), seed, clips)
    print(f"Unrelated talks made of the same clips: {tied} of {options.pairs} pairs tied")


if __name__ == "__main__":
    main()
