"""The trainer contract."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from deixis.learn.model import Model
from deixis.learn.tensors import Batch
from deixis.samples import Sample

Curve = list[dict[str, float]]
"""For each epoch: `train_loss`, `val_loss`, and `val_score`, the mean of the metrics in percent."""


@dataclass(frozen=True)
class Course:
    """What a model is trained on, and where the trainer may write."""

    name: str
    train: Sequence[Sample]
    val: Sequence[Sample]
    collate: Callable[[Sequence[Sample]], Batch]
    checkpoints: Path
    """Outlasts an interruption, and is deleted once the model is saved."""
    logs: Path


class Trainer(ABC):
    """Built from its options, which extend `deixis.spec.train.TrainOptions`."""

    @abstractmethod
    def fit(self, model: Model, course: Course) -> Curve:
        """Trains on from the last finished epoch, and leaves the best weights by val in `model`."""
