"""The trainer contract."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from deixis.contracts.predictor import Curve
from deixis.learn.model import Model
from deixis.learn.tensors import Batch
from deixis.samples import Sample


@dataclass(frozen=True)
class TrainingPlan:
    """What a model is trained on, and where the trainer may write."""

    name: str
    train: Sequence[Sample]
    val: Sequence[Sample]
    collate: Callable[[Sequence[Sample]], Batch]
    checkpoints: Path
    """Outlasts an interruption, and is deleted once the model is saved."""
    logs: Path


class Trainer(ABC):
    """Built from its options, which extend `deixis.spec.TrainOptions`."""

    @abstractmethod
    def fit(self, model: Model, plan: TrainingPlan) -> Curve:
        """Trains on from the last finished epoch, and leaves the best weights by val in `model`.

        Give the optimiser `model.parameter_groups()`, and call `model(batch)` before reading a
        batch: while the backbone is tuned, that fills it in.
        """
