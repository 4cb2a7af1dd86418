"""Applies the spec's metrics, to a model and to a baseline alike."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean

from deixis.contracts.metric import PERCENT, Metric
from deixis.contracts.reporter import MetricInfo
from deixis.contracts.task import Baseline, Task
from deixis.kit.errors import InputError
from deixis.plugins.part import Part
from deixis.plugins.registry import Registry
from deixis.predictions import Prediction, Scores
from deixis.runner.intervals import scale_of
from deixis.samples import Sample


class Scorer:
    def __init__(self, task: Part, metrics: Sequence[Part] | None, registry: Registry) -> None:
        self.task: Task = task.build()
        parts = metrics or [registry.part("metric", name) for name in self.task.metrics]
        self._metrics: dict[str, Metric] = {part.label: part.build() for part in parts}
        self._summaries = {part.label: part.component.summary for part in parts}

    def info(self, name: str) -> MetricInfo:
        """A name that is no metric's is that of a predictor's own score."""
        if (metric := self._metrics.get(name)) is None:
            return MetricInfo(name)
        title, meaning = metric.title or name, self._summaries[name]
        return MetricInfo(title, metric.unit, metric.higher_is_better, meaning)

    def score(self, prediction: Prediction, sample: Sample, own: Scores | None = None) -> Scores:
        """Each metric, and then the predictor's `own` scores. Empty if there is no target."""
        if self.task.target(sample) is None:
            return {}
        scores = {}
        for name, metric in self._metrics.items():
            if (value := metric.score(prediction, sample)) is None:
                continue
            if not math.isfinite(value) or (metric.unit == PERCENT and not 0 <= value <= 1):
                raise InputError(
                    f'The metric "{name}" gave {value} for the sample "{sample.id}". A score is a '
                    "finite number, and from 0 to 1 unless the metric names another `unit` than %."
                )
            scores[name] = float(value)
        return scores | {name: value for name, value in (own or {}).items() if name not in scores}

    def expected(self, baseline: Baseline, sample: Sample) -> Scores:
        """The mean over the baseline's equally likely guesses."""
        return _means(self.score(guess, sample) for guess in baseline(sample))

    def means(self, scores: Iterable[Scores]) -> dict[str, float]:
        """Each metric in its unit, over the samples that have it."""
        return {
            name: scale_of(self.info(name).unit) * mean for name, mean in _means(scores).items()
        }


def _means(scores: Iterable[Scores]) -> Scores:
    columns: dict[str, list[float]] = {}
    for each in scores:
        for name, value in each.items():
            columns.setdefault(name, []).append(value)
    return {name: fmean(values) for name, values in columns.items()}
