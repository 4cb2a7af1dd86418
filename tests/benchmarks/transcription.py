"""Both transcribers against faster-whisper's own batched pipeline, with the same weights.

All search greedily, time each word and detect the language. The pipeline gets each set as one
recording, which is its fastest way. Every model is loaded and warmed before its clock starts.
Each has a process of its own, because CTranslate2's settings hold for a whole process.
"""

import argparse
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np

from deixis.kit import locate
from deixis.plugins import Registry
from deixis_faster_whisper.weights import converted
from deixis_simulator.phrases import PHRASES
from deixis_simulator.voice import spoken
from tests.conftest import SHARED
from tests.fakes.librispeech import sentences, with_silences, word_errors_percent

METHODS = ("pipeline", "faster-whisper", "whisper")
OTHER_VOICES = ("slt", "rms", "awb")
OTHER_COMMANDS = (
    "open drawer",
    "close drawer",
    "lift kettle",
    "lower kettle",
    "green towel",
    "green bottle",
    "turn around",
    "come closer",
    "second shelf",
    "yellow sponge",
)
"""No setting was chosen on these."""


def said_by(voice, text):
    """With FFmpeg's Flite, between half seconds of silence, and with a faint hiss."""
    source = ["-f", "lavfi", "-i", f"flite=text={text}:voice={voice}"]
    command = ["ffmpeg", "-v", "error", *source, "-ar", "16000", "-f", "f32le", "-"]
    sound = np.pad(np.frombuffer(subprocess.check_output(command), "f4"), 8000)
    hiss = np.random.default_rng(0).normal(size=len(sound)) * sound.std() / 20
    return (sound + hiss).astype("f4")


def speech_sets(read):
    """Lists of (sound, text)."""
    chance = np.random.default_rng(1)

    def noisy(sound, below_db):
        spectrum = np.fft.rfft(chance.normal(size=len(sound)))
        pink = np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + 20), len(sound))
        return (sound + pink * sound.std() / pink.std() * 10 ** (-below_db / 20)).astype("f4")

    sounds, texts = zip(*read, strict=True)
    commands = [phrase for phrase in PHRASES if len(phrase.split()) == 2] * 4
    return {
        "Sentences": read,
        "In noise, 5 dB below them": [(noisy(sound, 5), text) for sound, text in read],
        "Joined with no pause": [(with_silences(sounds, 0)[0], " ".join(texts))],
        "Two-word commands": [
            (noisy(np.pad(spoken((text,)) / 32768, 8000), 20), text)
            for text in chance.permutation(commands)
        ],
        "Other commands and voices": [
            (said_by(voice, text), text) for voice in OTHER_VOICES for text in OTHER_COMMANDS
        ],
    }


def pipeline(size):
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    folder = converted(locate(f"openai/whisper-{size}"), "int8")
    batched = BatchedInferencePipeline(WhisperModel(str(folder), "cpu", compute_type="int8"))

    def transcribe(clips):
        segments, _ = batched.transcribe(np.concatenate(clips), beam_size=1, word_timestamps=True)
        return " ".join(segment.text for segment in segments)

    return transcribe


def ours(name, size, window_s):
    options = {"model": size, "device": "cpu", "window_s": window_s}
    transcriber = Registry().part("transcriber", name, options).build()
    return lambda clips: " ".join(each.text for each in transcriber.transcribe(clips))


@cache
def built(method, size, window_s):
    return pipeline(size) if method == "pipeline" else ours(method, size, window_s)


def timed(method, given, first, sounds):
    """CPU seconds, and the text."""
    transcribe = built(method, given.model, given.window_s)
    transcribe([first])
    start_s = time.process_time()
    heard = transcribe(sounds)
    return time.process_time() - start_s, heard


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="base", choices=["tiny", "base", "small"])
    parser.add_argument("--window-s", type=int, default=30)
    given = parser.parse_args()
    sets = speech_sets(sentences(SHARED / "speech"))
    first = sets["Sentences"][0][0]
    processes = {method: ProcessPoolExecutor(1, get_context("spawn")) for method in METHODS}
    print("| Speech | The pipeline | `faster-whisper` | `whisper` |")
    print("|---|---|---|---|")
    for name, pairs in sets.items():
        sounds, said = zip(*pairs, strict=True)
        results = []
        for method, process in processes.items():
            cpu_s, heard = process.submit(timed, method, given, first, sounds).result()
            results.append((cpu_s, word_errors_percent([" ".join(said)], [heard])))
        cells = [f"{s:.1f} s, {results[0][0] / s:.1f}×, {errors:.1f}%" for s, errors in results]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
