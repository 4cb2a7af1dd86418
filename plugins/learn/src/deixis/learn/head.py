"""The head contract."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

from torch import Tensor, nn

from deixis.contracts.masker import Masker
from deixis.contracts.task import Task
from deixis.learn.tensors import MODALITIES, Batch, Candidates, Modality
from deixis.plugins.registry import Registry
from deixis.predictions import Prediction, Scores
from deixis.samples import Sample


class Head(nn.Module, ABC):
    """Built as `Head(options, widths)`. Its component `needs` its task, such as `"boxes"`."""

    reads_tokens: Collection[Modality] = MODALITIES
    """Narrow this, and training skips loading the other tokens."""
    reads_streams: Collection[str] = ()
    """The streams that it can't do without. `batch.streams` has all that the data gives."""
    task: Task | None = None
    """Set when the model is assembled."""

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
        """Scores from 0 to 1, by default the task's. Their mean on val picks the checkpoint."""
        task = self.task or _installed_task("choices" if sample.choices else "boxes")
        return {} if task.target(sample) is None else task.score(prediction, sample)

    @classmethod
    def training_samples(cls, options: Any, samples: Sequence[Sample]) -> Sequence[Sample]:
        """The samples to learn from, given those of train or of val: a chance to add some."""
        lessons = getattr(cls, "lessons", None)  # this method's other name in contract version 1
        return lessons(options, samples) if lessons else samples

    def look_closer(self, sample: Sample, found: Candidates, masker: Masker | None) -> Sample:
        """The sample with any cues that its candidates, one row of them, and the masker add.

        It is called before an answer, and not in training. The masker may raise an `InputError`
        for want of weights, and this is then called again without it.
        """
        return sample

    def start_from(self, train: Sequence[Sample]) -> None:
        """Called once before training, to set first weights from the data."""

    def calibrate(self, val: Iterable[tuple[Any, Batch]]) -> None:
        """Called once after training with the outputs on val, to fit the scores."""


@cache
def _installed_task(name: str) -> Task:
    task: Task = Registry().part("task", name).build()
    return task
