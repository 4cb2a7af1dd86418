"""The policy. Nothing else says `act`, whether in a run, `predict`, a reply or `live`."""

from dataclasses import replace

from deixis.contracts.language import Sentence
from deixis.contracts.task import Task
from deixis.predictions import Alternative, Decision, Prediction
from deixis.samples import Sample

ACT_ABOVE = 0.7
"""For a predictor that has no threshold of its own."""
PRESENT_ABOVE = 0.5
RIVAL_SHARE = 0.25
"""An alternative is worth asking about if it has this share of the best answer's score."""
MOST_RIVALS = 2
NOT_SEEN = "I can't clearly see that. Can you describe it another way, or point at it?"


def decided(
    prediction: Prediction, sample: Sample, task: Task, sentence: Sentence | None = None
) -> Prediction:
    """Gives an answer its decision, and an `ask` its question.

    The decision that it has is its predictor's view of which object is meant. That may hold the
    answer back, but only a request with no doubts is acted on.
    """
    if sentence:
        doubts = tuple(dict.fromkeys((*sentence.doubts, *prediction.doubts)))
        notes = (*prediction.notes, *(each for each in doubts if each not in prediction.notes))
        prediction = replace(prediction, intent=sentence.intent, doubts=doubts, notes=notes)
    is_unread = bool(sentence and sentence.doubts)
    decision = _decision(prediction, task, is_unread)
    if decision != "ask":
        return replace(prediction, decision=decision, question=None)
    if is_unread:
        return _asking_what_to_do(prediction, sample, task)
    if prediction.question:
        return replace(prediction, decision="ask")
    if is_in_doubt(prediction):
        return replace(prediction, decision="ask", question=NOT_SEEN)
    return _asking_which(prediction, sample, task)


def is_clear(prediction: Prediction) -> bool:
    """Whether it is clear which object is meant, whatever is said of it."""
    if prediction.doubts or is_absent(prediction):
        return False
    if prediction.decision in ("act", "ask"):
        return prediction.decision == "act"
    return (prediction.score or 0) >= threshold(prediction)


def is_in_doubt(prediction: Prediction) -> bool:
    """Whether it can't be acted on, whichever object the speaker were to choose."""
    is_unsure = prediction.presence is not None and prediction.presence < threshold(prediction)
    return is_unsure or bool(prediction.doubts)


def is_absent(prediction: Prediction) -> bool:
    is_unlikely = prediction.presence is not None and prediction.presence < PRESENT_ABOVE
    return prediction.decision == "absent" or (is_unlikely and prediction.decision != "act")


def threshold(prediction: Prediction) -> float:
    return ACT_ABOVE if prediction.act_above is None else prediction.act_above


def objects_of(prediction: Prediction) -> list[Alternative]:
    """The answer and its alternatives, as far as they have boxes."""
    return [each for each in (_as_alternative(prediction), *prediction.alternatives) if each.box]


def pointing_to(prediction: Prediction, chosen: Alternative, *others: Alternative) -> Prediction:
    """The answer with other objects, and with its decision open again."""
    return replace(
        prediction,
        box=chosen.box,
        score=chosen.score,
        point_mm=chosen.point_mm,
        name=chosen.name,
        colour=chosen.colour,
        alternatives=tuple(replace(each, label=None) for each in others),
        decision=None,
        question=None,
        label=None,
    )


def _decision(prediction: Prediction, task: Task, is_unread: bool) -> Decision:
    if prediction.intent not in (None, "request") or prediction.decision == "none":
        return "none"
    if is_unread and prediction.decision != "absent":
        return "ask"
    if is_absent(prediction):
        return "absent"
    has_answer = task.answer(prediction) is not None or prediction.point_px is not None
    return "act" if has_answer and is_clear(prediction) else "ask"


def _asking_which(prediction: Prediction, sample: Sample, task: Task) -> Prediction:
    """The answers that the question offers get a `label`, by which a reply is matched to them."""
    if task.answer(prediction) is None:
        return replace(prediction, decision="ask", question="Which one do you mean?")
    least = RIVAL_SHARE * (prediction.score or 0)
    others = prediction.alternatives
    rivals = [each for each in others[:MOST_RIVALS] if each.score >= least]
    labels = task.offer([_as_alternative(prediction), *rivals], prediction.in_view, sample)
    labelled = [replace(each, label=labels.get(index)) for index, each in enumerate(others, 1)]
    *first, last = labels.values()
    question = f"{', '.join(first)} or {last}?" if first else f"do you mean {last}?"
    return replace(
        prediction,
        decision="ask",
        question=question[0].upper() + question[1:],
        label=labels[0],
        alternatives=tuple(labelled),
    )


def _asking_what_to_do(prediction: Prediction, sample: Sample, task: Task) -> Prediction:
    about = ""
    if task.answer(prediction) is not None and not is_absent(prediction):
        label = task.offer([_as_alternative(prediction)], prediction.in_view, sample)[0]
        about = f" with {label}"
    question = f"I didn't understand that. What should I do{about}?"
    return replace(prediction, decision="ask", question=question)


def _as_alternative(answer: Prediction) -> Alternative:
    score = 1 if answer.score is None else answer.score
    fields = "box", "choice", "value", "point_mm", "label", "name", "colour"
    return Alternative(score, **{name: getattr(answer, name) for name in fields})
