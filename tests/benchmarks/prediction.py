"""A warm `predict` beside the library's bare forward pass, and the fast setting beside that.

    python -m tests.benchmarks.prediction [--photos 10] [--seeds 3]

The three take turns on each photo. `predict` starts from the file, and the bare pass from ready
tensors. The models are those of `tests.benchmarks.grounding`: run that first, with DEIXIS_CACHE.
`--seeds 0` trains nothing, and measures the untrained model, whose arithmetic is the same.
"""

import argparse
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import torch

import deixis
from deixis.samples.pictures import open_image
from tests.benchmarks import grounding
from tests.benchmarks.grounding import RAYS, WORDS

FAST = {"model.backbone.size_px": 512}


def timings(model, samples):
    usual, fast = deixis.load(model, "cpu"), deixis.load(model, "cpu", overrides=FAST)
    backbone, times_s = usual.encoder.backbone, []
    for sample in (samples[-1], *samples):
        tensors = {
            **backbone.processor(open_image(sample.image.path), return_tensors="pt"),
            **backbone.tokenizer(sample.text, max_length=16, truncation=True, return_tensors="pt"),
        }
        calls = [
            partial(torch.no_grad()(backbone.detector.forward), **tensors),
            *(
                partial(p.predict, sample.image.path, sample.text, cues=sample.cues)
                for p in (usual, fast)
            ),
        ]
        times_s.append([seconds(call) for call in calls])
    bare, usual, fast = zip(*times_s[1:], strict=True)

    def ratio(first, second):
        return statistics.median(a / b for a, b in zip(first, second, strict=True))

    print(f"Medians of {len(samples)} photos, {torch.get_num_threads()} threads\n")
    grounding.table(
        ("Call", "Seconds", "Ratio", "Target"),
        ("bare forward pass", f"{statistics.median(bare):.2f}", "", ""),
        (
            "predict",
            f"{statistics.median(usual):.2f}",
            f"{ratio(usual, bare):.2f}× the bare pass",
            "≤ 1.1",
        ),
        (
            "predict, fast",
            f"{statistics.median(fast):.2f}",
            f"{ratio(usual, fast):.2f}× faster",
            "≥ 2",
        ),
    )


def seconds(call):
    start_s = time.perf_counter()
    call()
    return time.perf_counter() - start_s


def accuracy(table, results, work):
    job = grounding.job_of(grounding.spec_of(table, work, FAST))
    test = job.data.test
    grounding.encode(job, test)
    usual, fast = (grounding.right(grounding.ask(results, test, each)) for each in (None, job))
    return (
        table,
        *(grounding.with_interval(each, test) for each in (usual, fast, fast - usual)),
        "≥ −3",
    )


def main(photos, seeds, work):
    results = {table: grounding.trained(table, work, seeds) for table in (WORDS, RAYS)}
    grounding.table(
        ("% at IoU 0.5, the same models", "Default", "Fast", "Change", "Target"),
        *[accuracy(table, each, work) for table, each in results.items()],
    )
    first = results[RAYS][0]
    timings(first.model, list({each.image: each for each in first.job.data.test}.values())[:photos])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=10)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        main(arguments.photos, arguments.seeds, Path(work))
