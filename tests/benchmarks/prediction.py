"""A warm `predict` and the feature cache beside transformers' bare forward pass, and what int8 and
the fast setting cost in accuracy.

    OMP_NUM_THREADS=1 python -m tests.benchmarks.prediction [--photos 10] [--only speed|accuracy]

The calls take turns on each photo. `predict` starts from the file and looks for pointing, and the
bare pass starts from ready tensors. Accuracy is the ready model's, on RefCOCO's test split.
"""

import argparse
import csv
import statistics
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers

import deixis
from deixis.kit import locate
from deixis.samples.pictures import open_image
from tests.conftest import SHARED

FAST = {"model.backbone.size_px": 512}
EXACT = {"features.engine": "torch"}
SETTINGS = {"torch, float32": EXACT, "Default": {}, "Fast": FAST}


def cpu_s(call):
    start_s = time.process_time()
    call()
    return time.process_time() - start_s


def questions(table, count):
    rows = {row["image"]: row["text"] for row in csv.DictReader(table.read_text().splitlines())}
    return [(table.parent / image, text) for image, text in list(rows.items())[-count:]]


def speed(count):
    folder = locate("google/owlvit-base-patch32")
    detector = torch.no_grad()(transformers.OwlViTForObjectDetection.from_pretrained(folder))
    processor = transformers.AutoProcessor.from_pretrained(folder)
    models = [deixis.load(device="cpu", overrides=each) for each in ({}, FAST)]
    print("| Photos | Bare pass | `predict` (target 1.6×) | Fast (4×) | Another sentence |")
    print("|---|---|---|---|---|")
    for name, table in (
        ("Of things", SHARED / "refcoco/expressions.csv"),
        ("Of someone pointing", SHARED / "pointing/named.csv"),
    ):
        rows = []
        for image, text in questions(table, count + 1):
            tensors = processor(open_image(image), text, truncation=True, return_tensors="pt")
            calls = [partial(detector, **tensors)]
            calls += [partial(model.predict, image, text) for model in models]
            rows.append([*map(cpu_s, calls), cpu_s(partial(models[0].predict, image, "the cup"))])
        bare, *others = map(statistics.median, zip(*rows[1:], strict=True))
        cells = " | ".join(f"{each:.2f} s, {bare / each:.1f}×" for each in others)
        print(f"| {name} | {bare:.2f} s | {cells} |", flush=True)


def accuracy(work):
    """Each setting encodes the photos once, and its first run is nearly all of that."""
    print("\n| Setting | Filling the cache | % at IoU 0.5, by words | With rays |")
    print("|---|---|---|---|")
    (work / "spec.yaml").write_text("{model: ready, train: {epochs: 0}}")
    for name, setting in SETTINGS.items():
        words, rays = (
            partial(deixis.run, work / "spec.yaml", overrides={"data": data, **setting})
            for table in ("expressions.csv", "expressions_with_rays.csv")
            for data in [{"use": "table", "path": str(SHARED / "refcoco" / table)}]
        )
        filling_s = cpu_s(partial(words, until="features"))
        scores = [f"{run().results[0].metrics['iou50']:.1f}" for run in (words, rays)]
        print(f"| {name} | {filling_s:.0f} s | {' | '.join(scores)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=10)
    parser.add_argument("--only", choices=["speed", "accuracy"])
    arguments = parser.parse_args()
    if arguments.only != "accuracy":
        speed(arguments.photos)
    if arguments.only != "speed":
        with TemporaryDirectory() as work:
            accuracy(Path(work))
