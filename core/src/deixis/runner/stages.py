"""A run: record (simulated rigs only), sync, segment, transcribe, samples, features, train."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from deixis.contracts.dataset import Sources
from deixis.contracts.executor import Executor
from deixis.kit.errors import InputError, suggest
from deixis.kit.progress import say, warn
from deixis.plugins.registry import Plugin
from deixis.release.guard import guarded_output, refuse_withdrawn
from deixis.release.remote import prepare_each_kind
from deixis.release.reports import report_of
from deixis.runner.data import Data, everyone_in, load_data
from deixis.runner.job import Job
from deixis.runner.notebook import Run
from deixis.runner.origins import write_origins
from deixis.runner.results import write_reports, write_results
from deixis.runner.summary import summarise
from deixis.spec.loader import Spec, load_spec

STAGES = ("record", "sync", "segment", "transcribe", "samples", "features", "train")


def run(
    spec: str | Path | Mapping[str, Any] | Spec,
    out: str | Path | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    plugins: Iterable[Plugin] = (),
    until: str | None = None,
) -> Run:
    """Does whatever the spec asks for that isn't done yet. It never starts a real sensor.

    `overrides` change the spec by dotted key. `plugins` are files, modules or objects with hooks.
    """
    if until is not None and until not in STAGES:
        raise InputError(f'--until: no stage "{until}". {suggest(until, STAGES)}')
    stages = STAGES[: STAGES.index(until or STAGES[-1]) + 1]
    spec = spec if isinstance(spec, Spec) else load_spec(spec, overrides, plugins)
    sections = spec.sections
    if sections.prepare is None and sections.data is None and not sections.study.sessions.is_dir():
        raise InputError(f"{spec.name}: nothing to do. Give it `data`, or a study to `prepare`.")
    folder = (spec.folder / "out" / spec.name if out is None else Path(out)).resolve()
    with guarded_output(spec, folder):
        return _run_stages(spec, stages, Run(folder, deictic_words=sections.gestures.deictic_words))


def _run_stages(spec: Spec, stages: Sequence[str], done: Run) -> Run:
    sections = spec.sections
    if sections.record and sections.record.is_simulated:
        record_simulated = spec.registry.find("recorder", "simulation").component.load()
        record_simulated(spec)
    if "sync" not in stages:
        return done

    executor: Executor = sections.executor.build()
    with executor:
        executor.check(spec.parts, _shared_paths(spec, done.out))
        if sections.prepare or sections.data is None:
            from deixis.prepare import sessions as preparing

            last = [stage for stage in preparing.STAGES if stage in stages][-1]
            done.study = preparing.prepare(spec, executor, last)
            preparing.write_outputs(done.study, done.out)
        if sections.data is None or "samples" not in stages:
            return done
        loaded = _load_each_dataset(spec, Sources(spec.cache, done.study))
        done.data = list({id(data): data for folds in loaded for data in folds}.values())
        if "features" not in stages:
            return done
        jobs, finals = _jobs(spec, loaded)
        if to_do := [job for job in (*jobs, *finals) if not job.is_done]:
            _prepare_cells(to_do, executor)
        if "train" not in stages:
            return done
        try:
            if to_do:
                _train_cells(to_do, executor, done.out / "logs")
        finally:
            people = (s.participant for d in done.data for s in (*d.train, *d.val, *d.test))
            refuse_withdrawn(spec, people, made=[job.saved_model for job in to_do])
    if not any(job.is_follower for job in jobs):
        done.results = write_results(jobs, finals, spec.registry, done.out)
        simulated = done.study is not None and done.study.simulated
        write_origins(spec, done.results, finals, done.out, simulated)
        done.final_models = [job.model_in(done.out) for job in finals]
        for job in finals:
            say(f"Final model ({job.title}): {job.model_in(done.out)}")
        done.summaries = summarise(done.results)
        for note in (note for summary in done.summaries for note in summary.notes):
            warn(str(note))
        done.reports = write_reports(
            report_of(spec, done.study, done.summaries), sections.reporters, done.out
        )
    return done


def _shared_paths(spec: Spec, out: Path) -> list[Path]:
    """What every worker must see."""
    options = [value for part in spec.parts for _, value in part.options]
    paths = [spec.cache.root, out, spec.sections.study.sessions, *options]
    return [
        path for path in dict.fromkeys(p for p in paths if isinstance(p, Path)) if path.exists()
    ]


def _load_each_dataset(spec: Spec, sources: Sources) -> list[list[Data]]:
    """The folds of each cell. Cells with the same data share them."""
    loaded: dict[str, list[Data]] = {}
    folds = []
    for cell in spec.cells:
        data, task = cell.sections.data, cell.sections.task
        assert data is not None
        assert task is not None
        if (name := repr([data.as_written(), task.as_written()])) not in loaded:
            loaded[name] = load_data(data, task.build(), sources, spec)
        folds.append(loaded[name])
    return folds


def _jobs(spec: Spec, loaded: Sequence[Sequence[Data]]) -> tuple[list[Job], list[Job]]:
    """One for each cell and fold, and one for each cell that is also trained on everyone."""
    jobs, finals = [], []
    for cell, folds in zip(spec.cells, loaded, strict=True):
        jobs += Job.of(cell, folds, spec.cache)
        if cell.sections.data and cell.sections.data.common.get("final_model"):
            finals += Job.of(cell, [everyone_in(folds)], spec.cache)
    return jobs, finals


def _prepare_cells(jobs: Sequence[Job], executor: Executor) -> None:
    """For every predictor before any cell trains, so that a fault shows early."""
    prepare_each_kind([(job.predictor(), job.data) for job in jobs], executor)


def _train_cells(jobs: Sequence[Job], executor: Executor, logs: Path) -> None:
    """Finishes the other cells before it raises the error of one."""
    errors = []
    for count, outcome in enumerate(executor.run([partial(job.run, logs) for job in jobs]), 1):
        if outcome.error is None:
            say(f"Cell {count} of {len(jobs)} is done: {jobs[outcome.index].title}")
        else:
            warn(f"{jobs[outcome.index].title} failed: {outcome.error}")
            errors.append(outcome.error)
    if errors:
        raise errors[0]
