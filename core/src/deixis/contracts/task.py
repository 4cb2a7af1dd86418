"""The task contract: what an answer is.

An answer is a `box`, a `choice`, or any JSON data in a prediction's `value`, which is also how it
is stored. A head or a predictor names its task in its component's `needs`, and the task's own
component `needs` what the dataset must offer.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from deixis.kit.errors import InputError
from deixis.plugins.options import Options
from deixis.predictions import Alternative, Prediction, Scores
from deixis.samples import Sample

__all__ = ["Baseline", "Line", "Task"]

Baseline = Callable[[Sample], Sequence[Prediction]]
"""A guess that ignores the picture. Several guesses are equally likely, and score their mean."""

Line = Sequence[tuple[float, float]]
"""Points to join, in pixels of the original image. A single point is drawn as a dot."""


class Task(ABC):
    """Built from its options. It is used in every run, so it should import nothing heavy."""

    metrics: Sequence[str] = ()
    """The metrics to report unless the spec names others."""
    main_metric: str | None = None
    """The one that breakdowns show and that decides the best model; by default the first."""
    takes_requests: bool = False
    """Whether its texts ask for an object. Deixis then reads them, and acts only on a request."""

    def __init__(self, options: Options) -> None:
        self.options = options

    def target(self, sample: Sample) -> Any:
        """The right answer, or None if it isn't known."""
        return sample.target

    def answer(self, prediction: Prediction | Alternative) -> Any:
        """The answer given, in the form of `target`, or None if there is none."""
        return prediction.value

    @abstractmethod
    def score(self, prediction: Prediction, sample: Sample) -> Scores:
        """Scores from 0 to 1, higher being better, whose mean on val picks the checkpoint.

        The sample has a target. The prediction may have no answer, which is a miss.
        """

    def is_right(self, prediction: Prediction, sample: Sample) -> bool:
        """Whether a report counts this answer among the successes."""
        return fmean(self.score(prediction, sample).values()) >= 0.5

    def check_question(self, sample: Sample) -> None:
        """Raises `InputError` if the question lacks something that an answer needs."""
        if sample.image is None:
            raise InputError("This model needs an image.")

    def baselines(self, train: Sequence[Sample]) -> Mapping[str, Baseline]:
        """Trivial ways to answer, by name, to set beside every result."""
        return {}

    def describe(self, answer: Any, sample: Sample) -> str:
        """An answer or a target in a few words."""
        return str(answer)

    def labels(self, answers: Sequence[Any], sample: Sample) -> Mapping[int, str]:
        """What a question calls each of the likeliest answers, by index, in the order to say them.

        It may leave out the last ones, if it can't tell them apart.
        """
        return {index: self.describe(each, sample) for index, each in enumerate(answers)}

    def offer(
        self, answers: Sequence[Alternative], in_view: Sequence[Alternative], sample: Sample
    ) -> Mapping[int, str]:
        """As `labels`, but knowing each answer's name and colour, and what else is in view."""
        return self.labels([self.answer(each) for each in answers], sample)

    def draw(self, answer: Any) -> Sequence[Line]:
        """An answer or a target as lines on the image."""
        return []


def without_answer(sample: Sample) -> Sample:
    return replace(sample, box=None, answer=None, target=None)
