"""The `features` and `train` stages."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from deixis.contracts.executor import Executor
from deixis.kit.progress import say, warn
from deixis.runner.job import Job
from deixis.samples import Sample


def fill_features(jobs: Sequence[Job], executor: Executor) -> None:
    """Encodes for every backbone before any cell trains, so that a fault shows early."""
    from deixis.runner.fitting import lessons, supply_of

    sharing: dict[object, list[Job]] = {}
    for job in jobs:
        sharing.setdefault((job.features_key, job.model.blind, job.sections.features), []).append(
            job
        )
    for group in sharing.values():
        samples: list[Sample] = []
        for job in {
            (id(j.data), repr(j.model.head), j.options.epochs > 0): j for j in group
        }.values():
            train, val = lessons(job)
            samples += [*train, *val, *job.data.test]
        supply_of(group[0]).fill(samples, executor)


def train_cells(jobs: Sequence[Job], executor: Executor, logs: Path) -> None:
    """Finishes the other cells before it raises the error of one."""
    from deixis.runner.fitting import run_job

    errors = []
    tasks = [partial(run_job, job, logs) for job in jobs]
    for count, outcome in enumerate(executor.run(tasks), 1):
        if outcome.error is None:
            say(f"Cell {count} of {len(jobs)} is done: {jobs[outcome.index].title}")
        else:
            warn(f"{jobs[outcome.index].title} failed: {outcome.error}")
            errors.append(outcome.error)
    if errors:
        raise errors[0]
