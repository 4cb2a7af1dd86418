"""The `select` head's accuracy and calibration on the RefCOCO subset's test split.

    python -m tests.benchmarks.grounding [--seeds 3]

Every option has its default. The first run encodes the photos; set DEIXIS_CACHE to keep them.
"""

import argparse
import math
import random
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import deixis
from deixis.contracts.dataset import Sources
from deixis.learn import folder
from deixis.report.intervals import estimate
from deixis.runner.data import load_data
from deixis.runner.fitting import answers, lessons, supply_of
from deixis.runner.job import Job
from deixis.samples import Cues, Ray
from deixis.spec import load_spec
from deixis_heads.select.mismatches import mismatches
from tests.conftest import SHARED

WORDS, RAYS = "expressions.csv", "expressions_with_rays.csv"
BANDS = (0, 0.2, 0.4, 0.6, 0.8)


def spec_of(table, work, overrides=None):
    path = work / "spec.yaml"
    path.write_text("model: {backbone: owlvit, head: select}")
    data = {"use": "table", "path": str(SHARED / "refcoco" / table)}
    return load_spec(path, {"data": data, **(overrides or {})})


def job_of(spec):
    return Job.of(
        spec.cells[0], load_data(spec.sections.data, Sources(spec.cache, None)), spec.cache
    )


def encode(job, samples):
    with job.sections.executor.build() as executor:
        supply_of(job).fill(samples, executor)


def trained(table, work, seeds):
    """A result for each seed; with no seeds, that of the untrained model."""
    cells = [{"train.seed": seed + 1} for seed in range(seeds)] or [{"train.epochs": 0}]
    return [deixis.run(spec_of(table, work, cell), work / "out").results[0] for cell in cells]


def ask(results, samples, job=None):
    """Each result's answers, on the features of `job` if one is given."""
    return [
        answers(folder.restore(each.model, each.job.model), supply_of(job or each.job), samples)
        for each in results
    ]


def right(runs):
    """(runs, samples). Every answer to a mismatched pair is wrong."""
    return np.array([[answer["scores"].get("iou50", 0) for answer in run] for run in runs])


def column(runs, key):
    return np.array([[answer[key] for answer in run] for run in runs])


def with_interval(values, samples, sign=""):
    return estimate(values.mean(axis=0), [each.image.digest for each in samples]).text(sign)


def with_random_rays(samples, rng):
    """Each ray keeps its origin and gets any direction."""
    for sample in samples:
        x, y, turn = *sample.cues.rays[0][:2], rng.uniform(0, math.tau)
        yield replace(sample, cues=Cues((Ray(x, y, x + math.cos(turn), y + math.sin(turn)),)))


def calibration(runs):
    """The share right in each band of scores, and the expected calibration error."""
    score, hit = column(runs, "score").ravel(), right(runs).ravel()
    bands = [np.digitize(score, BANDS) == number for number in range(1, len(BANDS) + 1)]
    cells = [
        f"{100 * hit[band].mean():.0f} ({band.mean():.0%})" if band.any() else "" for band in bands
    ]
    error = sum(abs((score - hit)[band].sum()) for band in bands) / len(score)
    return *cells, f"{100 * error:.1f}"


def separation(matched, mismatched):
    """Median scores and presences, and how often a true pair outscores a false one."""
    cells = []
    for key in ("score", "presence"):
        true, false = column(matched, key), column(mismatched, key)
        auroc = np.mean(np.sign(true[..., None] - false[:, None]) + 1) / 2
        cells += [f"{np.median(true):.2f} / {np.median(false):.2f}", f"{auroc:.2f}"]
    return cells


def table(heads, *rows):
    for cells in (heads, ["---"] * len(heads), *rows):
        print("|", " | ".join(cells), "|")
    print()


def main(seeds, work):
    job = job_of(spec_of(RAYS, work))
    test, false_pairs = job.data.test, mismatches(job.data.test, 1.0)
    train, val = lessons(job)
    encode(job, [*train, *val, *test, *false_pairs])  # together, so each photo is encoded once
    plain, false_pairs = ([replace(s, cues=Cues()) for s in each] for each in (test, false_pairs))

    untrained = trained(WORDS, work, seeds=0)
    words, rays = trained(WORDS, work, seeds), trained(RAYS, work, seeds)
    runs = {
        "untrained": ask(untrained, plain),
        "untrained, given the ray": ask(untrained, test),
        "trained on language": ask(words, plain),
        "trained with rays": ask(rays, test),
        "the same, given no ray": ask(rays, plain),
    }
    hits = {name: right(each) for name, each in runs.items()}
    rng = random.Random(0)
    astray = [ask([each], list(with_random_rays(test, rng)))[0] for each in rays]
    hits["the same, given a random ray"] = right(astray)
    hits["random ray less no ray"] = right(astray) - hits["the same, given no ray"]

    absent = ask(words, false_pairs)
    # The scores are fitted to the mix that training has: 15 absent objects for every 100 present.
    runs["trained on language, with 15 mismatched pairs per 100"] = [
        true + false[: round(0.15 * len(true))]
        for true, false in zip(runs["trained on language"], absent, strict=True)
    ]

    print(f"{len(test)} test expressions; {seeds} seeds; 95% intervals over photos\n")
    targets = ("≥ 42", "", "≥ 58", "≥ 78", "", "", "≥ −10")
    table(
        ("Model", "% at IoU 0.5", "Each seed", "Target"),
        *(
            (
                name,
                with_interval(hit, test),
                ", ".join(f"{100 * h.mean():.1f}" for h in hit),
                target,
            )
            for (name, hit), target in zip(hits.items(), targets, strict=True)
        ),
    )
    table(
        (
            "% right (share of answers) by score",
            *(f"{b:.1f}–{b + 0.2:.1f}" for b in BANDS),
            "Error",
        ),
        *((name, *calibration(each)) for name, each in runs.items()),
    )
    table(
        (
            f"True / {len(false_pairs)} mismatched pairs",
            "Median score",
            "AUROC",
            "Median presence",
            "AUROC",
        ),
        ("untrained", *separation(runs["untrained"], ask(untrained, false_pairs))),
        ("trained on language", *separation(runs["trained on language"], absent)),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    with tempfile.TemporaryDirectory() as work:
        main(parser.parse_args().seeds, Path(work))
