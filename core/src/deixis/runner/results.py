"""What a run writes under `--out`: models, predictions, `results.json` and the reports."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from deixis.contracts.dataset import Dataset
from deixis.contracts.predictor import Curve
from deixis.contracts.reporter import MANIFEST, Report
from deixis.inference.folder import read_facts
from deixis.kit.cache import mark_used
from deixis.kit.digests import digest
from deixis.kit.files import read_json, whole, write_json, write_jsonl
from deixis.plugins.part import Part
from deixis.plugins.registry import Registry
from deixis.predictions import Prediction, Scores
from deixis.runner.job import Job
from deixis.runner.scoring import Scorer


@dataclass(frozen=True, repr=False)
class Result:
    """One cell on the test samples of one fold."""

    job: Job
    scorer: Scorer
    answers: list[Prediction]
    scores: list[Scores]
    model: Path
    predictions: Path

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Each in its unit, which for most is percent."""
        return self.scorer.means(self.scores)

    @property
    def curve(self) -> Curve:
        curve: Curve = read_facts(self.model)["curve"]
        return curve

    def __repr__(self) -> str:
        metrics = ", ".join(f"{name} {value:.1f}" for name, value in self.metrics.items())
        return f"<Result {self.job.title}: {metrics}>"


def write_results(
    jobs: Sequence[Job], finals: Sequence[Job], registry: Registry, out: Path
) -> list[Result]:
    """`finals` trained on everyone. Each fold's entry names the final model of its cell."""
    results = [_write_cell(job, registry, out) for job in jobs]
    final_models = {
        id(job.sections): {"final_model": _write_model(job, out).relative_to(out).as_posix()}
        for job in finals
    }
    entries = [
        {
            "cell": result.job.swept,
            **({"fold": result.job.data.fold} if result.job.data.fold else {}),
            "n": len(result.scores),
            "metrics": result.metrics,
            "units": {name: result.scorer.info(name).unit for name in result.metrics},
            "model": result.model.relative_to(out).as_posix(),
            "predictions": result.predictions.relative_to(out).as_posix(),
            **final_models.get(id(result.job.sections), {}),
        }
        for result in results
    ]
    write_json(out / "results.json", entries)
    return results


def write_reports(report: Report, reporters: Sequence[Part], out: Path) -> list[Path]:
    """Notes who made each file before writing it, and deletes the reports of earlier runs."""
    files: dict[str, str | bytes] = {}
    makers: dict[str, str] = {}
    for part in reporters:
        for name, content in part.build().render(report).items():
            if Path(name).name != name or name in {*makers, MANIFEST, "results.json"}:
                raise ValueError(f'The reporter {part.name} can\'t have the file name "{name}".')
            files[name], makers[name] = content, part.name
    earlier = read_json(out / MANIFEST) if (out / MANIFEST).exists() else {}
    for stale in [file for file in out.iterdir() if file.name in earlier.keys() - makers.keys()]:
        stale.unlink()
    write_json(out / MANIFEST, makers)
    for name, content in files.items():
        with whole(out / name) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
    return [out / name for name in files]


def _write_model(job: Job, out: Path) -> Path:
    model = job.model_in(out)
    mark_used(job.saved_model)
    if not model.exists():
        with whole(model) as draft:
            shutil.copytree(job.saved_model, draft)
    return model


def _write_cell(job: Job, registry: Registry, out: Path) -> Result:
    sections, test = job.sections, job.data.test
    assert sections.data is not None
    assert sections.task is not None
    model = _write_model(job, out)
    scorer, stored = Scorer(sections.task, sections.metrics, registry), job.answers()
    answers = [Prediction.from_json(row) for row in stored]
    scores = list(map(scorer.score, answers, test, (row["scores"] for row in stored)))
    # One model may be tested on several datasets, and so the name has the test's digest too.
    tested_on = digest([pile for pile, _ in job.data.test_by_participant.values()])[:6]
    predictions = out / "predictions" / f"{job.folder_name}-{tested_on}.jsonl"
    names: list[dict[str, Any]] = [
        {"id": sample.id, **({"participant": sample.participant} if sample.participant else {})}
        for sample in test
    ]
    rows = zip(names, stored, scores, strict=True)
    write_jsonl(predictions, (name | row | {"scores": each} for name, row, each in rows))
    if len(choices := [each.choice for each in answers if each.choice is not None]) == len(test):
        dataset: Dataset = sections.data.build()
        if (submission := dataset.submission(test, choices)) is not None:
            write_json(predictions.with_suffix(".submission.json"), submission)
    return Result(job, scorer, answers, scores, model, predictions)
