"""Scores a saved model on another spec's test samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from deixis.contracts.dataset import Sources
from deixis.contracts.executor import Executor
from deixis.kit.errors import InputError
from deixis.learn.folder import open_model
from deixis.learn.supply import Supply
from deixis.plugins.registry import Plugin
from deixis.predictions import mean_percent
from deixis.prepare.sessions import prepare
from deixis.runner.data import load_data
from deixis.runner.fitting import answers
from deixis.runner.job import features_key
from deixis.spec.loader import Spec


@dataclass(frozen=True)
class Evaluation:
    n: int
    metrics: dict[str, float]
    overlap: dict[str, int]
    """How many test `images`, and `samples` on them, the model saw in train or val."""


def evaluate(model: Path, spec: Spec, plugins: Iterable[Plugin] = ()) -> Evaluation:
    sections, cache = spec.sections, spec.cache
    if sections.data is None:
        raise InputError(f"{spec.name}: the spec has no `data` to test on.")
    if any(cell.sections.data != sections.data for cell in spec.cells):
        raise InputError(f"{spec.name}: the spec sweeps its data. Choose one with --set.")
    saved = open_model(model, plugins=plugins)
    head = saved.section.head.component
    if unmet := {"boxes", "choices"} & set(head.needs) - set(sections.data.component.offers):
        raise InputError(f"{model} needs {unmet.pop()}, which {sections.data.name} doesn't give.")
    settings = sections.features.model_copy(update={"precision": saved.features.precision})
    supply = Supply(saved.section, settings, cache, features_key(saved.section, settings, cache))
    executor: Executor = sections.executor.build()
    with executor:
        study = prepare(spec, executor) if "sessions" in sections.data.component.needs else None
        test = load_data(sections.data, Sources(cache, study)).test
        if not test:
            raise InputError(f"{spec.name}: the data has no test samples.")
        supply.fill(test, executor)
    scores = [answer["scores"] for answer in answers(saved.model, supply, test)]
    seen = [s.image.digest for s in test if s.image and s.image.digest in saved.trained_on]
    overlap = {"images": len(set(seen)), "samples": len(seen)}
    return Evaluation(len(test), mean_percent(scores), overlap)
