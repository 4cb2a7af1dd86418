"""The metric contract.

A metric scores stored predictions, of every cell and baseline alike. Choosing another therefore
trains nothing again, and never changes which checkpoint is kept.
"""

from abc import ABC, abstractmethod

from deixis.plugins.options import Options
from deixis.predictions import Prediction
from deixis.samples import Sample

__all__ = ["PERCENT", "Metric"]

PERCENT = "%"
"""The unit of a metric whose scores run from 0 to 1, and are shown as percentages."""


class Metric(ABC):
    """Built from its options. Its component `needs` the task that it scores, such as `"boxes"`."""

    unit: str = PERCENT
    """With `%`, a sample scores from 0 to 1 and the mean is shown in percent."""
    higher_is_better: bool = True
    title: str | None = None
    """The heading of its column in a report; by default its name in the spec."""

    def __init__(self, options: Options) -> None:
        self.options = options

    @abstractmethod
    def score(self, prediction: Prediction, sample: Sample) -> float | None:
        """One sample's value, or None for a sample that the metric doesn't apply to.

        The sample has a target. The prediction may have no answer: score that as a miss.
        """
