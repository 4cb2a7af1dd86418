"""Both transcribers against default Whisper called clip by clip, with the same weights.

Every model is loaded and warmed before its clock starts. All detect the language themselves.
The three take turns, and each figure is the median of its rounds.
"""

import argparse
import time
import warnings

import numpy as np
import torch
import whisper

from deixis.kit import locate
from deixis.plugins import Registry
from deixis_whisper.weights import load_whisper
from tests.conftest import SHARED
from tests.fakes.librispeech import sentences, word_errors_percent

TARGETS = {"whisper": 3, "faster-whisper": 10}


def measure(transcribe, sounds, said):
    """Wall seconds, CPU seconds and word errors."""
    transcribe(sounds[:1])
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    heard = transcribe(sounds)
    wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
    return wall_s, cpu_s, word_errors_percent(said, heard)


def clip_by_clip(size):
    warnings.filterwarnings("ignore", "FP16 is not supported")
    model = load_whisper(locate(f"openai/whisper-{size}"))
    return lambda clips: [whisper.transcribe(model, clip)["text"] for clip in clips]


def packed(name, size):
    transcriber = Registry().part("transcriber", name, {"model": size, "device": "cpu"}).build()
    return lambda clips: [transcript.text for transcript in transcriber.transcribe(clips)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=28)
    parser.add_argument("--model", default="base", choices=["tiny", "base"])
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    sounds, said = zip(*sentences(SHARED / "speech")[: given.clips], strict=True)
    print(f"Whisper {given.model}, {len(sounds)} clips, {sum(map(len, sounds)) / 16_000:.0f} s of")
    print(f"sound, {torch.get_num_threads()} threads. The target is also no more word errors.\n")
    methods = [clip_by_clip(given.model), *(packed(name, given.model) for name in TARGETS)]
    rounds = [[measure(method, sounds, said) for method in methods] for _ in range(given.rounds)]
    (base_wall_s, base_cpu_s, errors), *others = np.median(rounds, axis=0)
    print("| Method | Wall s | CPU s | Word errors | Faster (by CPU time) | Target |")
    print("|---|---|---|---|---|---|")
    print(f"| Whisper, clip by clip | {base_wall_s:.1f} | {base_cpu_s:.1f} | {errors:.1f}% | | |")
    for (name, target), (wall_s, cpu_s, errors) in zip(TARGETS.items(), others, strict=True):
        print(
            f"| `{name}` | {wall_s:.1f} | {cpu_s:.1f} | {errors:.1f}% | "
            f"{base_wall_s / wall_s:.1f}× ({base_cpu_s / cpu_s:.1f}×) | {target}× |"
        )


if __name__ == "__main__":
    main()
