"""One cell of a sweep: what it depends on, and where its results lie in the cache."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache as remembered
from functools import partial
from pathlib import Path
from typing import Any, Self

from deixis.kit.cache import Cache
from deixis.kit.digests import digest, digest_file
from deixis.kit.errors import InputError
from deixis.kit.files import read_jsonl, write_jsonl
from deixis.plugins.part import Part
from deixis.runner.data import Data
from deixis.samples import SPLITS, Sample
from deixis.spec.loader import Cell
from deixis.spec.model import FeaturesSection, ModelSection
from deixis.spec.sections import Sections
from deixis.spec.train import TrainOptions

ANSWERS = "answers.jsonl"


@dataclass(frozen=True)
class Job:
    swept: dict[str, Any]
    sections: Sections
    model: ModelSection
    trainer: Part
    options: TrainOptions
    data: Data
    cache: Cache
    features_key: str
    key: str
    """Of all that the trained weights depend on."""

    @classmethod
    def of(cls, cell: Cell, data: Data, cache: Cache) -> Self:
        model, trainer = cell.sections.model, cell.sections.train
        assert model is not None
        assert trainer is not None
        options = trainer.options
        assert isinstance(options, TrainOptions), "a trainer's options extend TrainOptions"
        for split in SPLITS if options.epochs else ["test"]:
            if not getattr(data, split):
                raise InputError(
                    f"The data has no {split} samples. A split that Deixis makes keeps each group "
                    "(a participant, else an image) whole, so add groups, or name the splits."
                )
        features = features_key(model, cell.sections.features, cache)
        parts = [part.fingerprint(cache) for part in (model.residual, model.head, trainer)]
        seen = data.training_digest if options.epochs else None
        key = digest(
            features, parts, model.blind, seen, _code("collate", "../runner/fitting", "model")
        )
        return cls(cell.swept, cell.sections, model, trainer, options, data, cache, features, key)

    @property
    def labels(self) -> dict[str, str]:
        """Each swept value as a report shows it."""
        parts = {"data": self.sections.data, "train": self.trainer}
        parts |= {f"model.{name}": value for name, value in self.model if isinstance(value, Part)}
        return {
            key: part.label if (part := parts.get(key)) else f"{key.rpartition('.')[2]}={value}"
            for key, value in self.swept.items()
        }

    @property
    def model_label(self) -> str:
        return f"{self.model.backbone.name}, {self.model.residual.label}, {self.model.head.name}"

    @property
    def title(self) -> str:
        return ", ".join(self.labels.values()) or self.model_label

    @property
    def folder_name(self) -> str:
        names = "-".join(
            p.name for p in (self.model.backbone, self.model.residual, self.model.head)
        )
        return f"{re.sub(r'[^A-Za-z0-9-]', '_', names)}-{self.key[:12]}"

    @property
    def saved_model(self) -> Path:
        return self.cache.owned_by(None) / "models" / self.key

    @property
    def checkpoints(self) -> Path:
        return self.cache.owned_by(None) / "training" / self.key

    @property
    def is_done(self) -> bool:
        answers = map(self._answers_of, self.data.test_by_participant)
        return all(folder.exists() for folder in (self.saved_model, *answers))

    def store_answers(self, answer: Callable[[Sequence[Sample]], list[dict[str, Any]]]) -> None:
        """Apart for each participant, so that withdrawing one takes just theirs."""

        def write(samples: Sequence[Sample], draft: Path) -> None:
            write_jsonl(draft / ANSWERS, answer(samples))

        for who, (_, samples) in self.data.test_by_participant.items():
            self.cache.entry("answers", self._answers_of(who).name, partial(write, samples), who)

    def answers(self) -> list[dict[str, Any]]:
        """In the order of the test samples."""
        piles = {
            who: iter(read_jsonl(self._answers_of(who) / ANSWERS))
            for who in self.data.test_by_participant
        }
        return [next(piles[sample.participant]) for sample in self.data.test]

    def _answers_of(self, participant: str | None) -> Path:
        key = digest(
            self.key, self.data.test_by_participant[participant][0], _code("../predictions")
        )
        return self.cache.owned_by(participant) / "answers" / key


def features_key(model: ModelSection, settings: FeaturesSection, cache: Cache) -> str:
    code = _code("encoder", "requests", "store", "../samples/pictures", "../expressions")
    return digest(model.backbone.fingerprint(cache), settings.precision, code)


@remembered
def _code(*modules: str) -> list[str]:
    """The digests of modules of `deixis.learn`, found without importing it and torch with it."""
    return [digest_file(Path(__file__).parents[1] / "learn" / f"{name}.py") for name in modules]
