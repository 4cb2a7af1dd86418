"""The reporter contract.

A reporter turns a run's results into files. Deixis writes them and notes whose they are, so that a
withdrawal reaches them even when the reporter is no longer installed.

A `Report` holds no more than an export may, so a reporter need check nothing: faces are blurred,
and a sample that may not leave the study is blank.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis.contracts.metric import PERCENT
from deixis.contracts.predictor import Curve
from deixis.contracts.task import Task
from deixis.kit.errors import InputError
from deixis.kit.files import read_json
from deixis.plugins.options import Options
from deixis.plugins.part import Part
from deixis.plugins.registry import Registry
from deixis.predictions import Prediction
from deixis.samples import Sample
from deixis.samples.splits import group_of

__all__ = [
    "Estimate",
    "MetricInfo",
    "Note",
    "Report",
    "Reporter",
    "Summary",
    "Variant",
    "kind_of_note",
]

MANIFEST = "reports.json"
"""In an output folder: the name of the reporter that made each file."""
_QUOTED = re.compile(r'".*"')


@dataclass(frozen=True)
class Estimate:
    """A mean in its metric's unit, and its 95% interval. A single group gives none."""

    mean: float
    interval: tuple[float, float] | None

    def text(self, sign: str = "") -> str:
        ends = ", ".join(f"{end:{sign}.1f}" for end in self.interval or ())
        return f"{self.mean:{sign}.1f}" + (f" [{ends}]" if ends else "")

    @property
    def excludes_zero(self) -> bool:
        return self.interval is not None and self.interval[0] * self.interval[1] > 0


@dataclass(frozen=True)
class MetricInfo:
    """How a report names and explains a metric."""

    title: str
    unit: str = PERCENT
    higher_is_better: bool = True
    meaning: str = ""

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


@dataclass(repr=False, eq=False)
class Variant:
    """The cells that differ only in their seed, with their folds pooled; or a baseline."""

    name: str
    values: dict[str, NDArray[np.float64]]
    """For each metric, each test sample's mean over the seeds, in its unit; NaN if it has none."""
    estimates: dict[str, Estimate]
    model: Part | None = None
    labels: dict[str, str] = field(default_factory=dict)
    """The swept keys that tell it from the other variants, and its values of them."""
    predictions: list[list[Prediction]] = field(default_factory=list)
    """For each seed, one for each test sample. A baseline has none."""
    curves: list[Curve] = field(default_factory=list)
    reference: "Variant | None" = None
    gains: dict[str, Estimate] = field(default_factory=dict)
    """The paired difference from `reference`."""

    @property
    def reference_label(self) -> str:
        """What sets the reference apart from this variant."""
        theirs = self.reference.labels if self.reference else {}
        return ", ".join(label for key, label in theirs.items() if label != self.labels[key])

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {each.text()}" for name, each in self.estimates.items())
        return f"<Variant {self.name}: {scores}>"


def kind_of_note(note: str) -> str:
    """A prediction's note without the words that it quotes, which is how a `Note` counts it."""
    return _QUOTED.sub('"..."', note)


@dataclass(frozen=True)
class Note:
    """Something that models had to go without, and in how many test samples."""

    text: str
    count: int
    total: int
    models: Sequence[str] = ()
    """Empty if it holds for all."""

    def __str__(self) -> str:
        whose = f" ({'; '.join(self.models)})" if self.models else ""
        samples = f"test sample{'s' * (self.total != 1)}"
        return f"In {self.count} of {self.total} {samples}, {self.text}{whose}."


@dataclass(frozen=True, repr=False)
class Summary:
    """Every variant and baseline of one task on one dataset."""

    title: str
    task: Task
    test: Sequence[Sample]
    """Unless a sample `may_show`, it and the answers to it are blank. Its scores remain."""
    metrics: dict[str, MetricInfo]
    """Empty if the test samples have no answers."""
    variants: list[Variant]
    baselines: list[Variant]
    split: str = ""
    """How the samples were divided, in words."""
    remarks: Sequence[str] = ()
    """What a reader should know about the data."""
    notes: Sequence[Note] = ()

    @property
    def rows(self) -> list[Variant]:
        return [*self.variants, *self.baselines]

    @property
    def group_count(self) -> int:
        return len(set(map(group_of, self.test)))

    @property
    def main_metric(self) -> str | None:
        wanted = self.task.main_metric
        return wanted if wanted in self.metrics else next(iter(self.metrics), None)

    def best(self, metric: str, among: Sequence[Variant] | None = None) -> Variant | None:
        """The variant with the best mean. None if it has no rival, or ties to one decimal."""
        sign = 1 if self.metrics[metric].higher_is_better else -1
        rivals = [each for each in among or self.variants if metric in each.estimates]
        means = [sign * round(each.estimates[metric].mean, 1) for each in rivals]
        if len(means) < 2 or means.count(max(means)) > 1:
            return None
        return rivals[means.index(max(means))]

    def is_clear_best(self, metric: str) -> bool:
        """Whether the best variant's interval lies clear of every other variant's."""
        best = self.best(metric)
        if best is None or not (own := best.estimates[metric].interval):
            return False
        rivals = [each for each in self.variants if each is not best and metric in each.estimates]
        intervals = [each.estimates[metric].interval for each in rivals]
        return all(other and (other[1] < own[0] or own[1] < other[0]) for other in intervals)

    def records(self) -> Iterator[dict[str, Any]]:
        """A flat row for each variant or baseline and each metric. What is unknown is None."""

        def numbers(of: Estimate | None, *names: str) -> dict[str, float | None]:
            values = (of.mean, *(of.interval or ())) if of else ()
            return dict.fromkeys(names) | dict(zip(names, values, strict=False))

        for row, metric in product(self.rows, self.metrics):
            if metric in row.estimates:
                yield {
                    "data": self.title,
                    "variant": row.name,
                    "seeds": len(row.predictions),
                    "n": len(self.test),
                    "metric": metric,
                    **numbers(row.estimates[metric], "mean", "low", "high"),
                    **numbers(row.gains.get(metric), "gain", "gain_low", "gain_high"),
                    "unit": self.metrics[metric].unit,
                    "compared_to": row.reference and row.reference.name,
                }

    def __repr__(self) -> str:
        return f"<Summary {self.title}: {len(self.variants)} variants, n={len(self.test)}>"


@dataclass(frozen=True)
class Report:
    """The results of a run, as a reporter gets them."""

    title: str
    summaries: Sequence[Summary]


class Reporter(ABC):
    """Built from its options. For `erase` it is built from their defaults."""

    def __init__(self, options: Options) -> None:
        self.options = options

    @abstractmethod
    def render(self, report: Report) -> Mapping[str, str | bytes]:
        """The content of each file, by its name in the output folder. It writes nothing itself."""

    def erase(
        self, name: str, content: bytes, participant: str, interactions: Collection[str] | None
    ) -> bytes | None:
        """A file of `render` less all that shows or names a participant; None to delete it.

        Given `interactions`, only the pictures, words and answers of those need go.
        """
        return None


Eraser = Callable[[bytes, str, Collection[str] | None], bytes | None]
"""`Reporter.erase` for one file."""


def reports_in(folder: Path, registry: Registry) -> dict[Path, Eraser]:
    """Each file that a reporter made in an output folder, and how to erase someone from it."""
    makers = {"report.html": "html"}  # the first release kept no manifest
    if (folder / MANIFEST).exists():
        makers |= read_json(folder / MANIFEST)

    def eraser(name: str) -> Eraser:
        with suppress(InputError, ValueError):  # it is gone, or has options that must be given
            return partial(registry.part("reporter", makers[name]).build().erase, name)
        return lambda *_: None

    return {file: eraser(file.name) for file in sorted(folder.glob("*")) if file.name in makers}
