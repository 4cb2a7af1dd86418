"""Notes in each model's folder what it was trained on and how it scored, for `deixis pack`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from deixis.contracts.reporter import Summary
from deixis.inference.origin import ConsentFiles, Origin, Score, Training
from deixis.kit.withdrawals import participant_key
from deixis.runner.data import studies_of
from deixis.runner.job import Job
from deixis.runner.results import Result
from deixis.runner.summary import summary_of
from deixis.samples import Sample
from deixis.spec.loader import Spec
from deixis.spec.locations import relative
from deixis.spec.study import StudySection

SETTINGS = {"epochs", "batch_size", "lr", "seed"}


def write_origins(
    spec: Spec, results: Sequence[Result], finals: Sequence[Job], out: Path, simulated: bool
) -> None:
    """A fold's model has that fold's scores, and a final one those of all its cell's folds."""
    tested = [(result.job, [result]) for result in results]
    for job in finals:
        tested.append((job, [each for each in results if each.job.sections is job.sections]))
    for job, own_results in tested:
        model, data, summary = job.model_in(out), job.sections.data, summary_of(own_results)
        assert data is not None
        from_sessions = "sessions" in data.component.needs
        seen = [*job.data.train, *job.data.val] if job.has_learnt else []
        training = Training(
            dataset=data.name,
            simulated=simulated and from_sessions,
            train_samples=len(job.data.train) if seen else 0,
            val_samples=len(job.data.val) if seen else 0,
            participants=len(_keys(seen)),
            settings=_settings(job),
            folds=len(own_results) if job.data.is_final else None,
            test_samples=len(summary.test),
            test_groups=summary.group_count,
            scores=_scores(summary),
        )
        Origin(
            training=training,
            files=sorted(file.name for file in job.saved_model.iterdir()),
            studies=_consent_files(studies_of(data, spec), model),
            from_sessions=from_sessions,
            trained_on=_keys(seen),
            tested_on=_keys(summary.test),
        ).write(model)


def _keys(samples: Iterable[Sample]) -> list[str]:
    people = {sample.participant for sample in samples if sample.participant}
    return sorted(set(map(participant_key, people)))


def _settings(job: Job) -> dict[str, float]:
    trainer = job.sections.trainer
    return trainer.options.model_dump(include=SETTINGS) if trainer and job.sections.trains else {}


def _scores(summary: Summary) -> list[Score]:
    return [
        Score(
            name="This model" if row.model else row.name,
            metric=summary.metrics[metric].heading,
            mean=estimate.mean,
            interval=estimate.interval,
        )
        for row in summary.rows
        for metric, estimate in row.estimates.items()
    ]


def _consent_files(studies: Iterable[StudySection], model: Path) -> list[ConsentFiles]:
    """Each is noted twice: with whole paths, for a model that moves alone, and with paths from the
    model's folder, for a study that moves with it."""
    noted = []
    for study in studies:
        paths = {"participants": study.participants, "withdrawals": study.withdrawals}
        from_model = {name: Path(relative(path, model)) for name, path in paths.items()}
        noted += [ConsentFiles(**paths), ConsentFiles(**from_model)]
    return noted
