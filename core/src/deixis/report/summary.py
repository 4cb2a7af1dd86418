"""Cells that differ only in their seed become one variant; variants of one dataset, a summary."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from deixis.baselines import baselines
from deixis.predictions import Scores
from deixis.report.intervals import Estimate, estimate
from deixis.runner.data import Data
from deixis.runner.results import Result
from deixis.samples import Sample
from deixis.samples.splits import group_of

T = TypeVar("T")

SEED = "train.seed"
RESIDUAL = "model.residual"


@dataclass
class Variant:
    labels: dict[str, str]
    name: str
    results: list[Result]
    """One for each seed; none for a baseline."""
    values: dict[str, NDArray[np.float64]]
    """For each metric, each test sample's mean over the seeds."""
    estimates: dict[str, Estimate]
    gains: dict[str, Estimate] = field(default_factory=dict)
    """The paired difference from the same variant with the residual `none`."""

    @property
    def residual(self) -> str:
        return self.results[0].job.model.residual.label

    @property
    def setting(self) -> str:
        """All that tells it from other variants, but for the residual."""
        rest = [label for key, label in self.labels.items() if not key.startswith(RESIDUAL)]
        return ", ".join(rest) or self.results[0].job.model.backbone.name


@dataclass(frozen=True)
class Summary:
    title: str
    data: Data
    metrics: list[str]
    variants: list[Variant]
    baselines: list[Variant]

    @property
    def rows(self) -> list[Variant]:
        return [*self.variants, *self.baselines]

    @property
    def leader(self) -> Variant:
        """The variant whose predictions a report shows first."""
        return max(self.variants, key=lambda each: sum(e.mean for e in each.estimates.values()))

    @property
    def group_count(self) -> int:
        return len(set(map(group_of, self.data.test)))

    @property
    def notes(self) -> list[str]:
        """What the models had to go without, and how often."""
        counts = reduce(or_, (result.notes for each in self.variants for result in each.results))
        total = len(self.data.test)
        return [f"In {n} of {total} test samples, {note}." for note, n in counts.most_common()]

    def breakdowns(self) -> dict[str, dict[str, NDArray[np.bool_]]]:
        """Which test samples have each value of each tag that varies, the cues present included."""
        tags = [{"cues": cues_present(sample), **sample.tags} for sample in self.data.test]
        names = dict.fromkeys(name for each in tags for name in each)
        columns = {name: np.array([each.get(name, "other") for each in tags]) for name in names}
        return {
            name: {str(value): column == value for value in np.unique(column)}
            for name, column in columns.items()
            if len(set(column)) > 1
        }


def cues_present(sample: Sample) -> str:
    sources = {ray.source for ray in sample.cues.rays}
    present = {
        "pointing": sources - {"head"},
        "head": "head" in sources,
        "gaze": sample.cues.gaze_px,
    }
    return " + ".join(name for name, cue in present.items() if cue) or "none"


def summarise(results: Sequence[Result]) -> list[Summary]:
    return [_summary(same) for same in _piles(results, lambda result: id(result.job.data))]


def _summary(results: list[Result]) -> Summary:
    job = results[0].job
    assert job.sections.data is not None
    groups = [group_of(sample) for sample in job.data.test]

    def variant(name: str, runs: list[list[Scores]], seeds: list[Result]) -> Variant:
        metrics = dict.fromkeys(metric for scores in runs[0] for metric in scores)
        values = {
            metric: np.mean([[each.get(metric, np.nan) for each in run] for run in runs], axis=0)
            for metric in metrics
        }
        estimates = {metric: estimate(each, groups) for metric, each in values.items()}
        return Variant(labels_of(seeds[0]) if seeds else {}, name, seeds, values, estimates)

    keys = _telling_keys(results)

    def labels_of(result: Result) -> dict[str, str]:
        return {key: label for key, label in result.job.labels.items() if key in keys}

    variants = []
    for seeds in _piles(results, lambda result: tuple(labels_of(result).values())):
        name = ", ".join(labels_of(seeds[0]).values()) or seeds[0].job.model_label
        variants.append(variant(name, [result.scores for result in seeds], seeds))
    plain = {v.setting: v for v in variants if v.results[0].job.model.residual.name == "none"}
    for each in variants:
        if (reference := plain.get(each.setting, each)) is not each:
            each.gains = {
                metric: estimate(values - reference.values[metric], groups)
                for metric, values in each.values.items()
                if metric in reference.values
            }
    trivial = baselines(job.data.train, job.data.test)
    title = [label for key, label in job.labels.items() if key.partition(".")[0] == "data"]
    return Summary(
        ", ".join(title) or job.sections.data.name,
        job.data,
        list(dict.fromkeys(metric for each in variants for metric in each.estimates)),
        variants,
        [variant(f"{name} (baseline)", [scores], []) for name, scores in trivial.items()],
    )


def _telling_keys(results: list[Result]) -> list[str]:
    """The swept keys that tell variants apart: not the seed, nor an `lr` tied to its backbone."""
    labels = [result.job.labels for result in results]

    def distinct(keys: list[str]) -> int:
        return len({tuple(each[key] for key in keys) for each in labels})

    kept: list[str] = []
    for key in labels[0]:
        is_part = key in ("model.backbone", RESIDUAL, "model.head") and distinct([key]) > 1
        if key != SEED and (is_part or distinct([*kept, key]) > distinct(kept)):
            kept.append(key)
    return kept


def _piles(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    piles: dict[Hashable, list[T]] = {}
    for item in items:
        piles.setdefault(key(item), []).append(item)
    return list(piles.values())
