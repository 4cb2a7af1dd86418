"""An answer as lines of text, for a terminal."""

from collections.abc import Sequence

from deixis.contracts.task import Task
from deixis.predictions import Alternative, Prediction
from deixis.samples import Sample


def in_words(prediction: Prediction, sample: Sample, task: Task) -> str:
    """Each object with its alternatives, and on the last line the decision."""
    lines = []
    for reference in prediction.references:
        lines.append(f'{reference.role}, "{reference.text}":')
        lines += [f"  {line}" for line in _object_lines(reference, sample, task)]
    return "\n".join([*(lines or _object_lines(prediction, sample, task)), verdict(prediction)])


def verdict(prediction: Prediction) -> str:
    """The decision, with the question to ask or the reason to do nothing."""
    if prediction.decision == "none" and prediction.intent not in (None, "request"):
        return f"none: this is a {prediction.intent}"
    return ": ".join(filter(None, (prediction.decision, prediction.question)))


def _object_lines(answer: Prediction, sample: Sample, task: Task) -> list[str]:
    if answer.point_px:
        lines = [f"the spot at {_listed(answer.point_px)} px"]
    else:
        lines = [_scored(answer, sample, task)]
    if answer.point_mm:
        lines.append(f"at {_listed(answer.point_mm)} mm")
    if answer.size_mm:
        lines.append(f"of the size {_listed(answer.size_mm)} mm")
    return lines + [f"or {_scored(other, sample, task)}" for other in answer.alternatives]


def _scored(answer: Prediction | Alternative, sample: Sample, task: Task) -> str:
    given = task.answer(answer)
    shown = "no answer" if given is None else task.describe(given, sample)
    return shown if answer.score is None else f"{shown} (score {answer.score:.2f})"


def _listed(numbers: Sequence[float]) -> str:
    return ", ".join(f"{number:.0f}" for number in numbers)
