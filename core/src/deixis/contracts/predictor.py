"""The predictor contract: from samples to predictions.

`run`, `evaluate`, `predict`, `review` and `live` know nothing more of a model. A run calls
`prepare`, `fit` and `save`; then a new instance is given `restore` and `predict`. A model that is
used without a run, and so has no folder, is given `predict` alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from deixis.contracts.executor import Executor
from deixis.contracts.task import Task
from deixis.kit.cache import Cache
from deixis.plugins.options import Options
from deixis.predictions import Prediction, Scores
from deixis.samples import Sample
from deixis.spec.sections import Sections

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["Curve", "Predictor", "Setup", "Splits", "Workspace"]

Curve = list[dict[str, float]]
"""For each epoch: `train_loss`, `val_loss`, and `val_score`, the mean of the scores in percent."""


@dataclass(frozen=True)
class Setup:
    """What a predictor is built with, after its options."""

    task: Task
    sections: Sections
    """The spec, for `features.device` or for a section that a plugin added."""
    cache: Cache | None = None
    """None while it answers single questions, of which nothing may be stored."""


@dataclass(frozen=True)
class Splits:
    """A dataset's samples, by split."""

    train: Sequence[Sample]
    val: Sequence[Sample]
    test: Sequence[Sample]


@dataclass(frozen=True)
class Workspace:
    """What `fit` has besides its samples."""

    name: str
    """The cell's, for messages."""
    checkpoints: Path
    """Outlasts an interruption, and is deleted once the model is saved."""
    logs: Path
    example: Sample
    """A prepared sample without its answer, which shows the inputs even if there is no training."""


class Predictor(ABC):
    """Built as `Predictor(options, setup)`, once for each cell, so load weights on first use.

    Its component `needs` its task, unless it can do whichever the dataset offers, and `"trainer"`
    if it uses the spec's `train` section. It `offers` `"cues"` if it uses pointing or gaze.
    """

    def __init__(self, options: Options, setup: Setup) -> None:
        self.options, self.setup = options, setup

    @property
    def is_remote(self) -> bool:
        """Whether it, or a predictor inside it, passes samples on to another computer.

        If so, Deixis gives it only the samples that an export may hold, with faces blurred. The
        others count as misses. `review` and `live` refuse it.
        """
        return False

    @abstractmethod
    def predict(self, samples: Sequence[Sample]) -> list[Prediction]:
        """One prediction for each sample, whatever the others are, without reading its answer.

        `open_image(sample.image)` gives the pixels, which may be in memory only. A sample that it
        can't answer gets a prediction with no answer and a note that says why.
        """

    def encode_image(self, image: "Image") -> Any:
        """Work that needs no text, done ahead of time. `predict` finds it in `picture.encoded`."""
        return None

    def own_scores(self, prediction: Prediction, sample: Sample) -> Scores:
        """Scores from 0 to 1 that only this predictor has, to report beside the metrics."""
        return {}

    @classmethod  # noqa: B027 - optional
    def prepare(cls, cells: Sequence[tuple[Self, Splits]], executor: Executor) -> None:
        """Does work that cells share, such as filling the cache, before any of them trains."""

    def fit(
        self, train: Sequence[Sample], val: Sequence[Sample], workspace: Workspace
    ) -> Curve | None:
        """Learns from the samples and gives its curve, which may be empty. None learnt nothing."""
        return None

    def save(self, folder: Path) -> Mapping[str, Any]:
        """Writes what it learnt, but no sample, and gives JSON facts to keep in `model.json`."""
        return {}

    def restore(self, folder: Path, facts: Mapping[str, Any]) -> None:  # noqa: B027 - optional
        """Reads what `save` wrote, and must run no code from it."""
