"""What knowing nothing about the test sample achieves, to set beside every result."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from deixis.predictions import Prediction, Scores, standard_scores
from deixis.samples import Box, Sample


def mean_box(samples: Sequence[Sample]) -> Box | None:
    """In fractions of each image's width and height."""
    boxes = [
        sample.box.scaled(1 / sample.image.width, 1 / sample.image.height)
        for sample in samples
        if sample.box and sample.image
    ]
    return Box(*map(fmean, zip(*boxes, strict=True))) if boxes else None


def baselines(train: Sequence[Sample], test: Sequence[Sample]) -> dict[str, list[Scores]]:
    """Each trivial baseline's scores on `test`."""
    if any(sample.choices for sample in test):
        return _of_choices(train, test)
    if (box := mean_box(train)) is None:
        return {}
    guesses = [
        Prediction(box=box.scaled(s.image.width, s.image.height) if s.image else None) for s in test
    ]
    return {"mean box": list(map(standard_scores, guesses, test))}


def _of_choices(train: Sequence[Sample], test: Sequence[Sample]) -> dict[str, list[Scores]]:
    right = Counter(sample.choices[sample.answer] for sample in train if sample.answer is not None)
    offered = Counter(option for sample in train for option in sample.choices)

    def commonest(sample: Sample) -> Scores:
        # Laplace's rule, so that an option never seen beats one that was always wrong.
        shares = [(right[option] + 1) / (offered[option] + 2) for option in sample.choices]
        return standard_scores(Prediction(choice=shares.index(max(shares))), sample)

    return {
        "chance": [{} if s.answer is None else {"accuracy": 1 / len(s.choices)} for s in test],
        "option most often right": [commonest(sample) for sample in test],
    }
