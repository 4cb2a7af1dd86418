"""Scores a saved model on another spec's test samples."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from deixis.contracts.dataset import Sources
from deixis.contracts.executor import Executor
from deixis.contracts.predictor import Splits
from deixis.contracts.reporter import Note
from deixis.inference import folder
from deixis.inference.streams import Needed, check_shapes
from deixis.kit.errors import InputError
from deixis.kit.progress import warn
from deixis.plugins.registry import Plugin
from deixis.predictions import Prediction
from deixis.prepare.sessions import prepare
from deixis.runner.data import load_data
from deixis.runner.job import stored_answers
from deixis.runner.scoring import Scorer
from deixis.runner.summary import count_notes
from deixis.spec.fit import metric_misfit
from deixis.spec.loader import Spec


@dataclass(frozen=True)
class Evaluation:
    n: int
    metrics: dict[str, float]
    units: dict[str, str]
    overlap: dict[str, int]
    """How many test `images`, and `samples` on them, the model saw in train or val."""


def evaluate(
    model: Path,
    spec: Spec,
    plugins: Iterable[Plugin] = (),
    overrides: Mapping[str, Any] | None = None,
) -> Evaluation:
    sections, cache = spec.sections, spec.cache
    if sections.data is None:
        raise InputError(f"{spec.name}: the spec has no `data` to test on.")
    if any(cell.sections.data != sections.data for cell in spec.cells):
        raise InputError(f"{spec.name}: the spec sweeps its data. Choose one with --set.")
    saved = folder.read_spec(model, overrides, plugins).sections
    assert saved.task is not None
    if unmet := set(saved.task.component.needs) - set(sections.data.component.offers):
        raise InputError(f"{model} needs {unmet.pop()}, which {sections.data.name} doesn't give.")
    for metric in sections.metrics or ():
        if problem := metric_misfit(metric.component, saved.task.name):
            raise InputError(f"{spec.name}: {problem}")
    scorer = Scorer(saved.task, sections.metrics, spec.registry)
    # The arithmetic is the model's own, and the rest this machine's.
    here = sections.features.model_dump(include={"cache", "batch_size", "device"})
    saved = saved.model_copy(update={"features": saved.features.model_copy(update=here)})
    predictor = folder.build_predictor(saved, cache, model)
    executor: Executor = sections.executor.build()
    with executor:
        study = prepare(spec, executor) if "sessions" in sections.data.component.needs else None
        folds = load_data(sections.data, scorer.task, Sources(cache, study), spec)
        if not (test := [sample for fold in folds for sample in fold.test]):
            raise InputError(f"{spec.name}: the data has no test samples.")
        needed = folder.read_facts(model).get("streams", {})
        check_shapes({name: each["shape"] for name, each in folds[0].streams.items()}, needed)
        _check_windows(folds[0].streams, needed)
        test = [replace(s, streams={name: s.streams[name] for name in needed}) for s in test]
        predictor.prepare([(predictor, Splits([], [], test))], executor)
    stored = stored_answers(predictor, test)
    answers = [Prediction.from_json(row) for row in stored]
    metrics = scorer.means(map(scorer.score, answers, test, (row["scores"] for row in stored)))
    for text, count in count_notes(answers).most_common():
        warn(str(Note(text, count, len(test))))
    trained_on = folder.trained_on(model)
    seen = [s.image.digest for s in test if s.image and s.image.digest in trained_on]
    units = {name: scorer.info(name).unit for name in metrics}
    return Evaluation(len(test), metrics, units, {"images": len(set(seen)), "samples": len(seen)})


def _check_windows(given: Needed, needed: Needed) -> None:
    for name, facts in needed.items():
        if (window := facts["window"]) and given[name]["window"] not in (None, window):
            options = {key: it for key, it in window.items() if key not in ("stream", "kind")}
            raise InputError(f"data.streams: the model takes {window['stream']} with {options}.")
