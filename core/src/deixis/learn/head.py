"""The head contract."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from torch import Tensor, nn

from deixis.learn.tensors import MODALITIES, Batch, Modality
from deixis.predictions import Prediction, Scores, standard_scores
from deixis.samples import Sample


class Head(nn.Module, ABC):
    """Built as `Head(options, widths)`. Its component `needs` `"boxes"` or `"choices"`."""

    reads_tokens: Collection[Modality] = MODALITIES
    """Narrow this, and training skips loading the other tokens."""

    @abstractmethod
    def forward(self, fused: Tensor, batch: Batch) -> Any:
        """Whatever `loss` and `predict` need, from (R, D vision + D language) features.

        It must not look at the samples' answers.
        """

    @abstractmethod
    def loss(self, output: Any, batch: Batch) -> Tensor:
        """The mean loss over the batch's samples."""

    @abstractmethod
    def predict(self, output: Any, batch: Batch) -> list[Prediction]:
        """One prediction for each sample."""

    def score(self, prediction: Prediction, sample: Sample) -> Scores:
        """The metrics, higher being better. Their mean on val picks the checkpoint."""
        return standard_scores(prediction, sample)

    @classmethod
    def lessons(cls, options: Any, samples: Sequence[Sample]) -> Sequence[Sample]:
        """The samples to learn from, given those of train or of val: a chance to add some."""
        return samples

    def start_from(self, train: Sequence[Sample]) -> None:
        """Called once before training, to set first weights from the data."""

    def calibrate(self, val: Iterable[tuple[Any, Batch]]) -> None:
        """Called once after training with the outputs on val, to fit the scores."""
