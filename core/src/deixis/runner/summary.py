"""Cells that differ only in their seed become one variant; variants of one dataset, a summary."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from deixis.contracts.reporter import Note, Summary, Variant, kind_of_note
from deixis.kit.progress import warn
from deixis.predictions import Prediction, Scores
from deixis.runner.data import Data, describe_split
from deixis.runner.intervals import estimate, estimate_gain, scale_of
from deixis.runner.job import Job
from deixis.runner.results import Result
from deixis.samples.splits import group_of
from deixis.spec.sweep import SEED, keys_matching

T = TypeVar("T")


def summarise(results: Sequence[Result]) -> list[Summary]:
    """One for each dataset and task. Datasets share one if `compare_to` pairs their samples."""
    named = results[0].job.sections.compare_to
    keys = {key for result in results if named for key in keys_matching(named, result.job.swept)}

    def dataset(result: Result) -> str:
        sections = result.job.sections
        return repr([part and part.as_written() for part in (sections.data, sections.task)])

    def test_samples(pile: list[Result]) -> str:
        target, folds = pile[0].scorer.task.target, _folds(pile)
        return repr([[(sample.id, target(sample)) for sample in fold.test] for fold in folds])

    tables = _piles(results, dataset)
    if any(map(_is_of_data, keys)):
        tables = [list(chain(*same)) for same in _piles(tables, test_samples)]
    summaries = list(map(summary_of, tables))
    for each in summaries if keys else ():
        if not any(variant.reference for variant in each.variants):
            warn(f"compare_to: {each.title} has no gains. They need two cells on the same samples.")
    return summaries


def summary_of(results: list[Result]) -> Summary:
    job, scorer = results[0].job, results[0].scorer
    assert job.sections.data is not None
    folds = _folds(results)
    test = [sample for fold in folds for sample in fold.test]
    groups = [group_of(sample) for sample in test]

    def variant(name: str, runs: list[list[Scores]]) -> Variant:
        values, estimates = {}, {}
        for metric in dict.fromkeys(metric for scores in runs[0] for metric in scores):
            means = np.mean([[each.get(metric, np.nan) for each in run] for run in runs], axis=0)
            unit = scorer.info(metric).unit
            values[metric], estimates[metric] = (
                scale_of(unit) * means,
                estimate(means, groups, unit),
            )
        return Variant(name, values, estimates)

    keys, jobs = _telling_keys([result.job for result in results]), {}
    for same in _piles(results, lambda result: tuple(result.job.labels[key] for key in keys)):
        first, seeds = same[0].job, _piles(same, lambda result: repr(result.job.swept))
        labels = {key: first.labels[key] for key in keys}
        runs = [[scores for fold in seed for scores in fold.scores] for seed in seeds]
        each = variant(", ".join(labels.values()) or first.model_label, runs)
        each.model, each.labels = first.model, labels
        each.predictions = [[answer for fold in seed for answer in fold.answers] for seed in seeds]
        each.curves = [curve for result in same if (curve := result.curve)]
        jobs[each] = first
    for each, reference in _references(jobs):
        each.reference = reference
        for metric, values in each.values.items():
            if not np.isnan(gains := values - reference.values.get(metric, np.nan)).all():
                unit = scorer.info(metric).unit
                each.gains[metric] = estimate_gain(gains / scale_of(unit), groups, unit)

    trivial: dict[str, list[Scores]] = {}
    for fold in folds:
        for name, guess in scorer.task.baselines(fold.train).items():
            trivial.setdefault(name, []).extend(scorer.expected(guess, s) for s in fold.test)
    whole = {name: scores for name, scores in trivial.items() if len(scores) == len(test)}
    title = [label for key, label in job.labels.items() if _is_of_data(key) and key not in keys]
    return Summary(
        ", ".join(title) or job.sections.data.name,
        scorer.task,
        test,
        {metric: scorer.info(metric) for each in jobs for metric in each.estimates},
        list(jobs),
        [variant(f"{name} (baseline)", [scores]) for name, scores in whole.items()],
        describe_split(folds),
        job.data.remarks,
        _notes(list(jobs), len(test)),
    )


def _references(jobs: Mapping[Variant, Job]) -> Iterator[tuple[Variant, Variant]]:
    """Pairs a variant with the reference that shares its other settings, or with the only one."""
    named = next(iter(jobs.values())).sections.compare_to
    marked = {each: keys for each, job in jobs.items() if (keys := _reference_keys(job, named))}

    def setting(variant: Variant, keys: list[str]) -> list[str]:
        inside = tuple(f"{key}." for key in keys)
        return [label for key, label in variant.labels.items() if not f"{key}.".startswith(inside)]

    for each in (each for each in jobs if each not in marked):
        alike = [ref for ref, keys in marked.items() if setting(ref, keys) == setting(each, keys)]
        if alike or (named and len(marked) == 1):
            yield each, (alike or list(marked))[0]


def _reference_keys(job: Job, named: str | dict[str, Any] | None) -> list[str]:
    """The keys that make this cell a reference: by `compare_to`, or else by a part's own offer."""
    if named:
        return keys_matching(named, job.swept)
    parts = [part for part in job.model.inner if "reference" in part.component.offers]
    return [f"model.{key}" for key, value in job.model.options if value in parts]


def count_notes(predictions: Iterable[Prediction]) -> Counter[str]:
    """How many have each kind of note. Words that a note quotes would make each its own kind."""
    kinds = (dict.fromkeys(map(kind_of_note, it.notes)) for it in predictions)
    return Counter(chain.from_iterable(kinds))


def _notes(variants: list[Variant], total: int) -> list[Note]:
    """Each note's count in a model's worst seed, with the models that have that count."""
    having: dict[tuple[str, int], list[str]] = {}
    for variant in variants:
        counts: Counter[str] = Counter()
        for predictions in variant.predictions:
            counts |= count_notes(predictions)
        for pair in counts.items():
            having.setdefault(pair, []).append(variant.name)
    notes = [
        Note(text, count, total, names if len(names) < len(variants) else ())
        for (text, count), names in having.items()
    ]
    return sorted(notes, key=lambda note: -note.count)


def _telling_keys(jobs: list[Job]) -> list[str]:
    """The swept keys that tell variants apart: not the seed, nor an `lr` tied to its backbone."""
    labels = [job.labels for job in jobs]
    parts = {f"model.{part.source.kind}" for job in jobs for part in job.model.inner}

    def distinct(keys: list[str]) -> int:
        return len({tuple(each[key] for key in keys) for each in labels})

    kept: list[str] = []
    for key in labels[0]:
        is_part = key in parts and distinct([key]) > 1
        if key != SEED and (is_part or distinct([*kept, key]) > distinct(kept)):
            kept.append(key)
    return kept


def _folds(results: list[Result]) -> list[Data]:
    return [pile[0].job.data for pile in _piles(results, lambda result: result.job.data.fold)]


def _is_of_data(key: str) -> bool:
    return key.partition(".")[0] == "data"


def _piles(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    piles: dict[Hashable, list[T]] = {}
    for item in items:
        piles.setdefault(key(item), []).append(item)
    return list(piles.values())
