"""Trains one cell's model, and scores a model on samples."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import torch

from deixis.kit.errors import InputError
from deixis.learn import folder
from deixis.learn.encoder import torch_device
from deixis.learn.head import Head
from deixis.learn.model import Model
from deixis.learn.supply import Supply
from deixis.learn.trainer import Course, Curve
from deixis.predictions import Prediction
from deixis.runner.job import Job
from deixis.samples import Sample


def supply_of(job: Job) -> Supply:
    return Supply(job.model, job.sections.features, job.cache, job.features_key)


def lessons(job: Job) -> tuple[Sequence[Sample], Sequence[Sample]]:
    """The train and val samples as the head wants them; none if nothing is to be trained."""
    if job.options.epochs == 0:
        return [], []
    head = cast(type[Head], job.model.head.component.load())
    options = job.model.head.options
    return head.lessons(options, job.data.train), head.lessons(options, job.data.val)


def run_job(job: Job, logs: Path) -> None:
    """Leaves the job's model and test predictions in the cache."""
    if job.options.is_follower():
        _train(job, logs)
        return

    def make_model(draft: Path) -> None:
        model, curve = _train(job, logs)
        trained_on = [*job.data.train, *job.data.val] if curve else []
        folder.save(draft, model, job.sections, curve, trained_on, job.cache)

    model = folder.restore(job.cache.entry("models", job.key, make_model), job.model)
    shutil.rmtree(job.checkpoints, ignore_errors=True)
    job.store_answers(lambda samples: answers(model, supply_of(job), samples))


def answers(model: Model, supply: Supply, samples: Sequence[Sample]) -> list[dict[str, Any]]:
    """Each sample's prediction and `scores`, in one process, so that each counts once."""
    collator = replace(supply.collator(), with_tokens=model.reads_tokens)
    predictions = model.to(torch_device(supply.settings.device)).predict(collator.batches(samples))
    return [
        _located(prediction, sample).to_json() | {"scores": model.head.score(prediction, sample)}
        for prediction, sample in zip(predictions, samples, strict=True)
    ]


def _located(prediction: Prediction, sample: Sample) -> Prediction:
    if sample.locate is None or prediction.box is None:
        return prediction
    if point_mm := sample.locate(prediction.box):
        return replace(prediction, point_mm=point_mm)
    return replace(prediction, notes=(*prediction.notes, "no depth reading inside the box"))


def _train(job: Job, logs: Path) -> tuple[Model, Curve]:
    train, val = lessons(job)
    collator = supply_of(job).collator()
    widths = collator((train or job.data.test)[:1]).widths
    torch.manual_seed(job.options.seed)
    model = Model(job.model, widths)
    if not train:
        return model, []
    collator = replace(collator, with_tokens=model.reads_tokens)
    model.head.start_from(train)
    course = Course(job.title, train, val, collator, job.checkpoints, logs / job.folder_name)
    curve: Curve = job.trainer.build().fit(model, course)
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise InputError(f"{job.title}: training diverged. Lower train.lr.")
    model.head.calibrate(model.outputs(collator.batches(val)))
    return model, curve
