"""The same work on the CPU and on a GPU, in each precision: how fast it is, and what changes.

    python -m tests.benchmarks.devices [answers] [speech] [clip]

Times are by the clock, so this needs a quiet machine. Without a GPU, only the CPU's rows are given.
The first row of each table is its baseline.
"""

import argparse
import time
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import torch

import deixis
from deixis.plugins import Registry
from deixis.samples import SAME_OBJECT_IOU
from tests.benchmarks.fitting.photos import pointing_photos
from tests.benchmarks.grounding import WORDS, table
from tests.conftest import SHARED
from tests.fakes.librispeech import sentences, word_errors_percent

FEATURES = {
    "CPU, float32": {"device": "cpu", "engine": "torch"},
    "CPU, by default": {"device": "cpu"},
    "GPU, float32": {"device": "cuda", "precision": "float32"},
    "GPU, float16": {"device": "cuda", "precision": "float16"},
    "GPU, by default": {"device": "cuda"},
}
SEEDS = [1, 2, 3]


def available(settings):
    has_gpu = torch.cuda.is_available()
    return {name: it for name, it in settings.items() if it["device"] == "cpu" or has_gpu}


def timed(call, *given, **named):
    start_s = time.perf_counter()
    return call(*given, **named), time.perf_counter() - start_s


def answers(_):
    """The ready model's, to each pointing photo's own words and then to "that one"."""
    photos, rows, baseline = list(pointing_photos()), [], None
    for name, features in available(FEATURES).items():
        model = deixis.load(overrides={f"features.{key}": it for key, it in features.items()})
        found, times_s, right = [], [], 0
        for photo in photos:
            named, spent_s = timed(model.predict, photo.image, photo.text)
            found += [named, model.predict(photo.image, "that one")]
            times_s.append(spent_s)
            right += sum(each.box.iou(photo.box) >= SAME_OBJECT_IOU for each in found[-2:])
        baseline = baseline or found
        pairs = list(zip(found, baseline, strict=True))
        objects = sum(own.box.iou(other.box) >= SAME_OBJECT_IOU for own, other in pairs)
        decisions = sum(own.decision == other.decision for own, other in pairs)
        counts = (f"{count} of {len(found)}" for count in (right, objects, decisions))
        rows.append((name, f"{median(times_s):.3f} s", *counts))
    table(("The ready model", "Warm `predict`", "Right", "Same object", "Same decision"), *rows)


def speech(given):
    sounds, said = zip(*sentences(SHARED / "speech"), strict=True)
    devices = {"CPU": {"device": "cpu"}, "GPU": {"device": "cuda"}}
    rows = []
    for name, device in available(devices).items():
        transcriber = Registry().part("transcriber", "whisper", {"model": given.whisper, **device})
        transcribe = transcriber.build().transcribe
        transcribe(sounds[:1])
        heard, spent_s = timed(transcribe, sounds)
        errors = word_errors_percent(said, [each.text for each in heard])
        rows.append((name, f"{spent_s:.1f} s", f"{errors:.1f}%"))
    table((f"`whisper` {given.whisper}", "Time", "Word errors"), *rows)


def fill_a_cache(spec, overrides):
    """Returns the seconds that the features took."""
    spec.parent.mkdir()
    spec.write_text("{data: table, model: {backbone: clip}, executor: {workers: 1}}")
    deixis.run(spec, overrides=overrides, until="samples")
    return timed(deixis.run, spec, overrides=overrides, until="features")[1]


def clip(_):
    rows = []
    for name, features in available(FEATURES).items():
        overrides = {"data.path": str(WORDS), "features": features, "sweep": {"train.seed": SEEDS}}
        with TemporaryDirectory() as folder:
            if name == "CPU, by default":  # its first use converts the model, which isn't timed
                fill_a_cache(Path(folder, "untimed", "spec.yaml"), overrides)
            spent_s = fill_a_cache(spec := Path(folder, "timed", "spec.yaml"), overrides)
            results = deixis.run(spec, overrides=overrides).results
        scores = (mean(each.metrics[metric] for each in results) for metric in ("iou25", "iou50"))
        rows.append((name, f"{spent_s:.1f} s", *(f"{score:.1f}" for score in scores)))
    table(("CLIP on RefCOCO", "Filling the cache", "IoU ≥ 0.25", "IoU ≥ 0.5"), *rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (answers, speech, clip)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"Of {', '.join(parts)}")
    parser.add_argument("--whisper", default="base", help="the model's size")
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments)
