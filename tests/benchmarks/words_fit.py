"""Fits `select`'s rules for colours and presence to RefCOCO's train and val splits.

    python -m tests.benchmarks.words_fit

It prints them, and each line names its constant in `deixis_heads`.
Set DEIXIS_CACHE to keep the features.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from deixis.learn.feature_source import FeatureSource
from deixis.samples import Cues
from deixis_heads.expressions import parse
from deixis_heads.matches import MATCHES
from deixis_heads.select import colours
from deixis_heads.select.layout import iou_with
from deixis_heads.select.mismatches import mismatches
from tests.benchmarks import grounding

MISMATCHES = 0.5
"""More than the 15 for 100 that they are weighted as, for a steadier fit."""


def logistic(features, truth, weights):
    """The constant, then a weight for each feature."""
    inputs, signs = np.c_[np.ones(len(truth)), features], 2 * np.asarray(truth) - 1
    fit = minimize(lambda w: weights @ np.logaddexp(0, -signs * (inputs @ w)), 0 * inputs[0])
    return fit.x.round(2)


def balanced(truth):
    return np.where(truth, 1, truth.sum() / (~truth).sum())


def fit_colours(batches):
    """The share of the named colour in the true box, against that of every other colour."""
    rows = []
    for batch in batches:
        said, found = parse(batch.samples[0].text), batch.candidates
        iou = iou_with(found.boxes, batch.true_boxes())[0]
        if len(said.colours) == 1 and said.kind and not said.names_a_person and iou.max() > 0.5:
            shares = colours.log_shares(found.thumbnails[0, iou.argmax()]).tolist()
            named = [name in said.colours for name in colours.NAMES]
            rows += zip(
                (name in colours.DULL for name in colours.NAMES), shares, named, strict=True
            )
    dull, shares, named = map(np.array, zip(*rows, strict=True))
    for name, kept in (("vivid", ~dull), ("dull", dull)):
        fitted = logistic(shares[kept], named[kept], balanced(named[kept]))
        print(f"colours.FITS {name}: {fitted}, {np.exp(np.median(shares[kept & named])):.2f}")


def fit_presence(batches):
    named = [batch for batch in batches if parse(batch.samples[0].text).kind]
    best = np.array([batch.candidates.scores[0, :, :5].amax(dim=0).numpy() for batch in named])
    present = np.array([batch.samples[0].box is not None for batch in named])
    weights = np.where(present, 1, grounding.MISMATCHED / MISMATCHES)
    print("presence.RULE:", logistic((best + 3) / 2, present, weights))
    constant, slope = logistic(best[:, MATCHES.index("subject")], present, balanced(present))
    print(f"conditions.FOUND_LOGIT: {-constant / slope:.2f}")


def choose_threshold(runs):
    """The lowest that is right 88% of the time, which leaves a margin to the aim of 85%."""
    [right], [scores] = grounding.right(runs), grounding.column(runs, "score")
    weights = np.array([1 if s.box else grounding.MISMATCHED / MISMATCHES for _, s in runs[0]])
    for least in np.arange(0.5, 0.95, 0.05):
        if (share := np.average(right[scores >= least], weights=weights[scores >= least])) >= 0.88:
            print(f"act_above: {least:.2f}, right {share:.1%}")
            break


def main(work):
    [result] = grounding.trained(grounding.real_rays(work / "rays.csv"), work, 0)
    job = result.job
    pointed = [*job.data.train, *job.data.val]
    plain = [replace(sample, cues=Cues()) for sample in pointed]
    plain += mismatches(plain, MISMATCHES)
    source = FeatureSource.of(job.model.options, job.sections.features, job.cache)
    with job.sections.executor.build() as executor:
        source.fill([*pointed, *plain], executor)
    collator = replace(source.collator(), with_tokens=())
    fit_colours(collator.batches(plain, 1))
    fit_presence(collator.batches(plain, 1))
    choose_threshold(grounding.ask([result], plain))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
