"""One cell of a sweep, on one fold: what it depends on, its work, and its results in the cache."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from deixis.contracts.predictor import Predictor, Workspace
from deixis.contracts.task import without_answer
from deixis.inference import folder
from deixis.inference.model import answer
from deixis.kit.cache import Cache
from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.files import read_jsonl, remove, write_jsonl
from deixis.plugins.code import module_digest
from deixis.plugins.part import Part
from deixis.runner.data import Data
from deixis.samples import SPLITS, Sample
from deixis.spec.loader import Cell
from deixis.spec.model import ModelSection
from deixis.spec.sections import Sections
from deixis.spec.train import TrainOptions

ANSWERS = "answers.jsonl"
FAILED = "failed"
"""Lies beside answers of which some are to be asked for again."""


@dataclass(frozen=True, repr=False)
class Job:
    swept: dict[str, Any]
    sections: Sections
    model: Part
    data: Data
    cache: Cache
    key: str
    """Of all that the trained model depends on."""
    answering_code: str

    @classmethod
    def of(cls, cell: Cell, folds: Sequence[Data], cache: Cache) -> list[Self]:
        """A job for each fold."""
        sections, model = cell.sections, cell.sections.model
        assert model is not None
        parts = [p.fingerprint(cache) for p in (model, sections.task, sections.trainer) if p]
        arithmetic = sections.features.model_dump(exclude={"cache", "batch_size", "device"})
        code, jobs = module_digest(answer.__module__), []
        for data in folds:
            for split in SPLITS if sections.trains else ["test"]:
                if not getattr(data, split):
                    where = f"Fold {data.fold}" if data.fold else "The data"
                    raise InputError(
                        f"{where} has no {split} samples. Each participant (or group, or "
                        "image) goes to only one of train, val and test, so a few may leave one "
                        "empty. Add more, or choose their splits: with `data.val` and "
                        "`data.test` for sessions, or a `split` column in a table."
                    )
            may_learn = sections.trains or sections.trainer is None
            learnt = data.training_digest if may_learn else None
            key = digest(parts, arithmetic, learnt, data.streams)
            jobs.append(cls(cell.swept, sections, model, data, cache, key, code))
        return jobs

    def __repr__(self) -> str:
        return f"<Job {self.title}>"

    @property
    def labels(self) -> dict[str, str]:
        """Each swept value as a report shows it."""
        parts = {**vars(self.sections), **{f"model.{k}": v for k, v in self.model.options}}
        return {
            key: part.label
            if isinstance(part := parts.get(key), Part)
            else f"{key.rpartition('.')[2]}={value}"
            for key, value in self.swept.items()
        }

    @property
    def model_label(self) -> str:
        options = self.model.options
        return options.short_label if isinstance(options, ModelSection) else self.model.label

    @property
    def title(self) -> str:
        fold = f", fold {self.data.fold}" if self.data.fold else ""
        fold = ", on everyone" if self.data.is_final else fold
        return (", ".join(self.labels.values()) or self.model_label) + fold

    @property
    def folder_name(self) -> str:
        names = "-".join(part.name for part in self.model.inner or [self.model])
        return f"{re.sub(r'[^A-Za-z0-9-]', '_', names)}-{self.key[:12]}"

    @property
    def saved_model(self) -> Path:
        return self.cache.owned_by(None) / "models" / self.key

    def model_in(self, out: Path) -> Path:
        return out / "models" / self.folder_name

    @property
    def has_learnt(self) -> bool:
        """Whether the saved model depends on its train and val samples."""
        return bool(folder.read_facts(self.saved_model).get("has_learnt", True))

    @property
    def is_done(self) -> bool:
        answers = map(self._answers_of, self.data.test_by_participant)
        return self.saved_model.exists() and all(
            each.exists() and not (each / FAILED).exists() for each in answers
        )

    @property
    def is_follower(self) -> bool:
        options = self.sections.train and self.sections.train.options
        return isinstance(options, TrainOptions) and options.is_follower()

    def predictor(self) -> Predictor:
        """Untrained."""
        return folder.build_predictor(self.sections, self.cache)

    def run(self, logs: Path) -> None:
        """Leaves the model and its test predictions in the cache."""
        checkpoints = self.cache.owned_by(None) / "training" / self.key
        example = without_answer(self.data.test[0])
        workspace = Workspace(self.title, checkpoints, logs / self.folder_name, example)
        train, val = self.data.train, self.data.val
        if self.is_follower:
            self.predictor().fit(train, val, workspace)
            return

        def make_model(draft: Path) -> None:
            curve = (predictor := self.predictor()).fit(train, val, workspace)
            seen = [] if curve is None else [*train, *val]
            folder.save(draft, predictor, curve or [], seen, self.cache, self.data.streams)

        saved = self.cache.entry("models", self.key, make_model)
        shutil.rmtree(checkpoints, ignore_errors=True)
        predictor = folder.build_predictor(self.sections, self.cache, saved)

        def write(samples: Sequence[Sample], draft: Path) -> None:
            write_jsonl(draft / ANSWERS, rows := stored_answers(predictor, samples))
            if any(row.get("failed") for row in rows):
                (draft / FAILED).touch()

        # Apart for each participant, so that withdrawing one takes just theirs.
        for who, (_, samples) in self.data.test_by_participant.items():
            entry = self._answers_of(who)
            with self.cache.lock("answering", entry.name):
                if (entry / FAILED).exists():
                    remove(entry)
                self.cache.entry("answers", entry.name, partial(write, samples), who)

    def answers(self) -> list[dict[str, Any]]:
        """In the order of the test samples."""
        piles = {
            who: iter(read_jsonl(self._answers_of(who) / ANSWERS))
            for who in self.data.test_by_participant
        }
        return [next(piles[sample.participant]) for sample in self.data.test]

    def _answers_of(self, participant: str | None) -> Path:
        key = digest(self.key, self.data.test_by_participant[participant][0], self.answering_code)
        return self.cache.owned_by(participant) / "answers" / key


def stored_answers(predictor: Predictor, samples: Sequence[Sample]) -> list[dict[str, Any]]:
    """Each prediction as JSON, with the `scores` that only its predictor can give."""
    target = predictor.setup.task.target
    return [
        prediction.to_json()
        | {"scores": {} if target(sample) is None else predictor.own_scores(prediction, sample)}
        for prediction, sample in zip(answer(predictor, samples), samples, strict=True)
    ]
