"""The `select` head's accuracy, calibration and decisions on the RefCOCO subset's test split.

    python -m tests.benchmarks.grounding [--seeds 3]

Every option has its default. Encoding the photos takes a few minutes.
Nobody points in these photos, so each ray is a YouRefIt gesture moved onto the target.
"""

import argparse
import csv
import math
import random
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import deixis
from deixis.contracts.predictor import Splits
from deixis.inference.folder import build_predictor
from deixis.inference.model import answer
from deixis.runner.intervals import estimate, estimate_gain
from deixis.samples import Cues, Ray
from deixis_heads.select.mismatches import mismatches
from tests.benchmarks.fitting.yourefit import gestures
from tests.conftest import SHARED

WORDS = SHARED / "refcoco" / "expressions.csv"
BANDS = (0, 0.2, 0.4, 0.6, 0.8)
CORNERS = ("x1", "y1", "x2", "y2")
MISMATCHED = 0.15


def real_rays(path):
    """Writes the table with rays. A gesture is scaled until its object is as large as the target.

    It is drawn from those that then start in the image, or else from the 20 that come closest.
    """
    with WORDS.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    rng, unit_rays = np.random.default_rng(0), {}
    for split in ("train", "test"):
        rays, boxes = (each.numpy().reshape(-1, 2, 2) for each in gestures("finger", split))
        sides = np.sqrt(np.diff(boxes, axis=1).prod(axis=-1, keepdims=True)).clip(1)
        unit = (rays - boxes.mean(axis=1, keepdims=True)) / sides
        unit_rays[split] = np.concatenate([unit, unit * (-1, 1)])
    made = {}
    for row in rows:
        row["image"] = WORDS.parent / row["image"]
        if (target := (row["image"], *(float(row[key]) for key in CORNERS))) not in made:
            box, size = np.reshape(target[1:], (2, 2)), np.array(Image.open(row["image"]).size)
            unit = unit_rays["test" if row["split"] == "test" else "train"]
            rays = box.mean(axis=0) + unit * np.sqrt(np.diff(box, axis=0).prod())
            outside = (np.abs(rays[:, 0] - size / 2) - size / 2).max(axis=1)
            made[target] = rng.choice(rays[outside <= max(np.sort(outside)[20], 0)]).ravel()
        row |= zip(("ray_x0", "ray_y0", "ray_x1", "ray_y1"), made[target].round(1), strict=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def trained(table, work, seeds, overrides=None):
    """A result for each seed; with no seeds, that of the untrained model."""
    spec = work / "spec.yaml"
    spec.write_text("model: {backbone: owlvit, head: select}")
    cells = [{"train.seed": seed + 1} for seed in range(seeds)] or [{"train.epochs": 0}]
    settings = {"data": {"use": "table", "path": str(table)}, **(overrides or {})}
    return [deixis.run(spec, work / "out", overrides=settings | cell).results[0] for cell in cells]


def ask(results, samples):
    """Each result's predictions, with the samples that they answer."""
    runs = []
    for each in results:
        predictor = build_predictor(each.job.sections, each.job.cache, each.model)
        with each.job.sections.executor.build() as executor:
            predictor.prepare([(predictor, Splits([], [], samples))], executor)
        runs.append(list(zip(answer(predictor, samples), samples, strict=True)))
    return runs


def right(runs):
    """(runs, samples). Every answer to a mismatched pair is wrong."""
    return np.array([[bool(s.box and s.box.iou(p.box) >= 0.5) for p, s in r] for r in runs], float)


def column(runs, field):
    return np.array([[getattr(prediction, field) for prediction, _ in run] for run in runs])


def with_interval(values, samples):
    how = estimate_gain if values.min() < 0 else estimate
    return how(values.mean(axis=0), [each.image.digest for each in samples]).text()


def decisions(runs):
    """How often `act` is right, how often each decision is made, and `absent` for mismatches."""
    decision = column(runs, "decision")
    mismatched = np.array([[sample.box is None for _, sample in run] for run in runs])
    shares = (
        right(runs)[decision == "act"],
        *(decision == each for each in ("act", "ask", "absent")),
        decision[mismatched] == "absent",
    )
    return [f"{100 * each.mean():.1f}" for each in shares]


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
    rays_table = real_rays(work / "rays.csv")
    tracking = trained(WORDS, work, 0, {"data.tracker": "pose"})
    untrained = trained(rays_table, work, 0)
    test, tracked = untrained[0].job.data.test, tracking[0].job.data.test
    plain = [replace(sample, cues=Cues()) for sample in test]
    false_pairs = mismatches(plain, 1.0)
    words, rays = trained(WORDS, work, seeds), trained(rays_table, work, seeds)
    runs = {
        "untrained": ask(untrained, plain),
        "untrained, with the tracker": ask(untrained, tracked),
        "untrained, given the ray": ask(untrained, test),
        'untrained, the ray and "that one"': ask(
            untrained, [replace(sample, text="that one") for sample in test]
        ),
        "trained on language": ask(words, plain),
        "the same, with the tracker": ask(words, tracked),
        "trained with rays": ask(rays, test),
        "the same, given no ray": ask(rays, plain),
        "the same, given a random ray": ask(rays, [*with_random_rays(test, random.Random(0))]),
    }
    hits = {name: right(each) for name, each in runs.items()}
    hits["the tracker's effect"] = hits["the same, with the tracker"] - hits["trained on language"]
    absent = {
        "untrained": ask(untrained, false_pairs),
        "trained on language": ask(words, false_pairs),
    }
    mixed = {
        f"{name}, with 15 mismatched pairs per 100": [
            true + false[: round(MISMATCHED * len(true))]
            for true, false in zip(runs[name], absent[name], strict=True)
        ]
        for name in absent
    }

    print(f"{len(test)} test expressions; {seeds} seeds; 95% intervals over photos")
    print("Targets: 64 on language, at most 2 lost to the tracker, 85 right of `act`\n")
    table(
        ("Model", "% at IoU 0.5", "Each seed"),
        *(
            (name, with_interval(hit, test), ", ".join(f"{100 * h.mean():.1f}" for h in hit))
            for name, hit in hits.items()
        ),
    )
    table(
        ("Decisions, %", "Right of `act`", "`act`", "`ask`", "`absent`", "`absent` if mismatched"),
        *((name, *decisions(each)) for name, each in mixed.items()),
    )
    bands = (f"{low:.1f}–{low + 0.2:.1f}" for low in BANDS)
    table(
        ("% right (share of answers) by score", *bands, "Error"),
        *((name, *calibration(each)) for name, each in (runs | mixed).items()),
    )
    table(
        ("True / mismatched pairs", "Median score", "AUROC", "Median presence", "AUROC"),
        *((name, *separation(runs[name], each)) for name, each in absent.items()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    with tempfile.TemporaryDirectory() as work:
        main(parser.parse_args().seeds, Path(work))
