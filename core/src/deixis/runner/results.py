"""What a run writes under `--out`: models, predictions and `results.json`."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deixis.contracts.dataset import Dataset
from deixis.kit.cache import mark_used
from deixis.kit.digests import digest
from deixis.kit.files import read_json, whole, write_json, write_jsonl
from deixis.predictions import Scores, mean_percent
from deixis.runner.job import Job


@dataclass(frozen=True)
class Result:
    """One cell on the test samples."""

    job: Job
    scores: list[Scores]
    model: Path
    predictions: Path
    notes: Counter[str]
    """How many predictions have each note, such as that a cue was unusable."""

    @property
    def metrics(self) -> dict[str, float]:
        """In percent."""
        return mean_percent(self.scores)

    @property
    def curve(self) -> list[dict[str, float]]:
        curve: list[dict[str, float]] = read_json(self.model / "model.json")["curve"]
        return curve


def write_results(jobs: Sequence[Job], out: Path) -> list[Result]:
    results = [_write_cell(job, out) for job in jobs]
    entries = [
        {
            "cell": result.job.swept,
            "n": len(result.scores),
            "metrics": result.metrics,
            "model": result.model.relative_to(out).as_posix(),
            "predictions": result.predictions.relative_to(out).as_posix(),
        }
        for result in results
    ]
    write_json(out / "results.json", entries)
    return results


def _write_cell(job: Job, out: Path) -> Result:
    model = out / "models" / job.folder_name
    mark_used(job.saved_model)
    if not model.exists():
        with whole(model) as draft:
            shutil.copytree(job.saved_model, draft)

    # One model may be tested on several datasets, and so the name has the test's digest too.
    tested_on = digest([pile for pile, _ in job.data.test_by_participant.values()])[:6]
    predictions = out / "predictions" / f"{job.folder_name}-{tested_on}.jsonl"
    answers, test = job.answers(), job.data.test
    rows: list[dict[str, Any]] = [
        {"id": sample.id, **({"participant": sample.participant} if sample.participant else {})}
        for sample in test
    ]
    write_jsonl(predictions, (row | answer for row, answer in zip(rows, answers, strict=True)))
    if all("choice" in answer for answer in answers):
        assert job.sections.data is not None
        dataset: Dataset = job.sections.data.build()
        submission = dataset.submission(test, [answer["choice"] for answer in answers])
        if submission is not None:
            write_json(predictions.with_suffix(".submission.json"), submission)
    notes = Counter(note for answer in answers for note in answer.get("notes", ()))
    return Result(job, [answer["scores"] for answer in answers], model, predictions, notes)
