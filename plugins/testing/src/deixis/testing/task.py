"""The task contract as a check."""

import json
from collections.abc import Sequence
from statistics import fmean

from deixis.contracts.task import Task, without_answer
from deixis.predictions import Prediction
from deixis.samples import Sample

__all__ = ["check_task"]


def check_task(task: Task, samples: Sequence[Sample], right: Sequence[Prediction]) -> None:
    """Checks scores, storage, baselines and drawing, given the `right` answer to each sample."""
    assert task.metrics, "a task must name its usual metrics"
    assert task.main_metric in (None, *task.metrics), "the main metric must be one of them"
    for sample, prediction in zip(samples, right, strict=True):
        assert task.target(sample) is not None, "a sample with an answer must have a target"
        task.check_question(without_answer(sample))
        scores, missed = task.score(prediction, sample), task.score(Prediction(), sample)
        assert scores, "a sample with a target must be scored"
        assert all(0 <= s <= 1 for s in (*scores.values(), *missed.values())), (
            "scores run from 0 to 1"
        )
        assert missed.keys() == scores.keys(), "no answer must be scored too, as a miss"
        assert fmean(missed.values()) < fmean(scores.values()), "a higher score must be better"
        assert task.is_right(prediction, sample), "the right answer must count as right"
        assert not task.is_right(Prediction(), sample), "no answer must count as wrong"
        assert task.score(stored(prediction), sample) == scores, "storing must not change a score"
        for answer in (task.target(sample), task.answer(stored(prediction))):
            assert isinstance(task.describe(answer, sample), str), "a description is text"
            assert all(len(point) == 2 for line in task.draw(answer) for point in line), (
                "a drawing is a list of lines, each a list of x, y"
            )
        for name, guess in task.baselines(samples).items():
            guesses = list(guess(sample))
            assert guesses, f"the baseline {name} must guess"
            assert guesses == list(guess(without_answer(sample))), f"{name} reads the answer"


def stored(prediction: Prediction) -> Prediction:
    """As it comes back from the cache."""
    try:
        return Prediction.from_json(json.loads(json.dumps(prediction.to_json(), allow_nan=False)))
    except (TypeError, ValueError) as error:
        raise AssertionError(f"a prediction must be finite JSON data: {error}") from None
