"""`origin.json` in a model's folder: what a run trained the model on, and how it scored.

`deixis pack` checks consent by it, and leaves it behind.
"""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from deixis.kit.errors import InputError
from deixis.kit.files import write_json

ORIGIN = "origin.json"


class _Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Score(_Record):
    name: str
    """The model, or a baseline."""
    metric: str
    mean: float
    interval: tuple[float, float] | None


class Training(_Record):
    """The facts for a model card. None of them is about one person."""

    dataset: str
    simulated: bool
    train_samples: int
    val_samples: int
    participants: int
    settings: dict[str, float]
    """The trainer's epochs, batch size, learning rate and seed; empty if it learnt nothing."""
    folds: int | None
    """For the model that was trained on everyone: the number of folds that its scores pool."""
    test_samples: int
    test_groups: int
    scores: list[Score]


class ConsentFiles(_Record):
    """Where a study keeps who consented and who withdrew. Paths may start at the model's folder."""

    participants: Path
    withdrawals: Path


class Origin(_Record):
    training: Training
    files: list[str]
    """What the run wrote into the model's folder."""
    studies: list[ConsentFiles]
    from_sessions: bool
    """Whether everyone needs a row of consent. A table may be of people whom no study lists."""
    trained_on: list[str]
    """The `participant_key` of everyone in train or val."""
    tested_on: list[str]

    @classmethod
    def read(cls, model: Path) -> Self:
        try:
            return cls.model_validate_json((model / ORIGIN).read_bytes())
        except (OSError, ValueError):
            raise InputError(
                f"{model} has no readable {ORIGIN}, so it isn't known whom it was trained on. "
                "Run its spec again with `deixis run`, and pack the model that results.json names."
            ) from None

    def write(self, model: Path) -> None:
        write_json(model / ORIGIN, self.model_dump(mode="json"))
