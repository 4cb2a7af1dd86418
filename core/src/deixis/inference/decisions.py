"""Gives every answer a decision, and every `ask` a question."""

from dataclasses import replace

from deixis.contracts.task import Task
from deixis.predictions import Decision, Prediction
from deixis.samples import Sample

ACT_ABOVE = 0.7
"""For a predictor that makes no decision of its own."""
RIVAL_SHARE = 0.25
"""An alternative is worth asking about if it has this share of the best answer's score."""
MOST_RIVALS = 2


def decided(prediction: Prediction, sample: Sample, task: Task) -> Prediction:
    """The answers that a question offers get a `label`, by which a reply can be matched to them."""
    prediction = replace(prediction, decision=prediction.decision or _decision(prediction, task))
    if prediction.decision != "ask" or prediction.question:
        return prediction
    if task.answer(prediction) is None:
        return replace(prediction, question="Which one do you mean?")
    least = RIVAL_SHARE * (prediction.score or 0)
    others = prediction.alternatives
    rivals = [each for each in others[:MOST_RIVALS] if each.score >= least]
    labels = task.labels([task.answer(prediction), *map(task.answer, rivals)], sample)
    labelled = [replace(others[index - 1], label=labels[index]) for index in range(1, len(labels))]
    return replace(
        prediction,
        question=_question(list(labels.values())),
        label=labels[0],
        alternatives=(*labelled, *others[len(labelled) :]),
    )


def _decision(prediction: Prediction, task: Task) -> Decision:
    if prediction.presence is not None and prediction.presence < 0.5:
        return "absent"
    sure = task.answer(prediction) is not None and (prediction.score or 0) >= ACT_ABOVE
    return "act" if sure else "ask"


def _question(labels: list[str]) -> str:
    *first, last = labels
    if not first:
        return f"Do you mean {last}?"
    question = f"{', '.join(first)} or {last}?"
    return question[0].upper() + question[1:]
