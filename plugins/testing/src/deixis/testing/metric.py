"""The metric contract as a check."""

import math

from deixis.contracts.metric import PERCENT, Metric
from deixis.predictions import Prediction
from deixis.samples import Sample
from deixis.testing.task import stored

__all__ = ["check_metric"]


def check_metric(metric: Metric, sample: Sample, better: Prediction, worse: Prediction) -> None:
    """Checks the range and the direction of its scores, given two answers to one sample."""

    def goodness(prediction: Prediction) -> float:
        score = metric.score(stored(prediction), sample)
        assert score is not None, "every prediction must be scored, even one with no answer"
        assert math.isfinite(score), "a score must be finite"
        assert metric.unit != PERCENT or 0 <= score <= 1, "with the unit %, scores run from 0 to 1"
        return score if metric.higher_is_better else -score

    assert goodness(better) > goodness(worse), "`higher_is_better` must say which way is better"
    assert goodness(Prediction()) <= goodness(worse), "no answer must not beat a bad one"
    assert goodness(better) == goodness(better), "a score must be the same each time"
