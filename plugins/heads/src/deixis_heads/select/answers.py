"""From each candidate's odds to an answer: distinct objects, their scores, and what to do."""

from dataclasses import dataclass, replace

from torch import Tensor

from deixis.predictions import Alternative, Decision, Prediction
from deixis.samples import Ray, Sample
from deixis_heads import SelectOptions
from deixis_heads.expressions import Expression
from deixis_heads.select.conditions import Scene
from deixis_heads.select.layout import iou_with
from deixis_heads.select.objects import LOCATED, SAME_OBJECT_IOU, distinct_objects, with_depth
from deixis_heads.select.positions import AXES, along_axes

NOT_UNDERSTOOD = 0.5
"""The share of each score that is kept if some words had to be ignored."""


@dataclass(frozen=True)
class Reading:
    """What the head made of one sample's words."""

    said: Expression
    scene: Scene
    met: Tensor
    """(K,) the probability that each box meets the words' conditions."""
    notes: list[str]
    gesture_chance: float = 0.0
    """That the speaker points or looks at something."""
    rays: tuple[Ray, ...] = ()
    """The one that best explains the answer comes first."""


def answer(
    sample: Sample, reading: Reading, logits: Tensor, presence: float, options: SelectOptions
) -> Prediction:
    assert sample.image is not None
    said, scene = reading.said, reading.scene
    of_that_kind = scene.of_that_kind() if said.kind else scene.layout.real[0].float()
    presence *= float((reading.met * of_that_kind).max() / of_that_kind.max()) * said.refers
    chances, size_px = logits.softmax(dim=-1), (sample.image.width, sample.image.height)
    found = distinct_objects(scene, chances, max(LOCATED, 1 + options.alternatives))
    objects = with_depth([Alternative(c, box.scaled(*size_px)) for box, c in found], sample)

    doubts = _doubts(said, scene, presence)
    if (sample.cues.rays or sample.cues.gaze_px) and not said.names_a_person:
        chosen = chances.new_tensor([objects[0].box]) / chances.new_tensor(size_px * 2)
        its = chances * (iou_with(scene.layout.boxes, chosen)[0] >= SAME_OBJECT_IOU)
        if its @ of_that_kind < 0.3 * its.sum():
            doubts.append(f'what the speaker indicates does not look like "{said.kind}"')
        # People point at what they don't want, too, and a gesture can outweigh any condition.
        if said.excluded and its @ _surely_allowed(reading) < options.act_above * its.sum():
            doubts.append("the speaker may be indicating what the words rule out")
    scale = presence * (NOT_UNDERSTOOD if doubts else 1)
    best, *others = (replace(each, score=each.score * scale) for each in objects)
    notes = [*reading.notes, *doubts]
    if not said.refers:
        notes.append("the words refer to no object")
    elif presence < 0.5:
        notes.append("nothing in the image seems to match the words")
    return Prediction(
        box=best.box,
        score=best.score,
        decision=_decision(presence, best.score, bool(doubts), options),
        alternatives=tuple(others[: options.alternatives]),
        presence=presence,
        rays=reading.rays,
        notes=tuple(notes),
    )


def _surely_allowed(reading: Reading) -> Tensor:
    """(K,) as `met`, but zero on a side that is ruled out, whatever seems to lie further out."""
    allowed, along = reading.met, along_axes(reading.scene.layout)[0]
    for axis, sign in (side for each in reading.said.excluded for side in each.sides.items()):
        allowed = allowed * (sign * along[:, AXES.index(axis)] <= 0)
    return allowed


def _decision(presence: float, score: float, in_doubt: bool, options: SelectOptions) -> Decision:
    if presence < 0.5:
        return "absent"
    return "act" if score >= options.act_above and not in_doubt else "ask"


def _doubts(said: Expression, scene: Scene, presence: float) -> list[str]:
    doubts = []
    if said.refers and not (said.description or said.excluded or said.unclear):
        doubts.append("there were no words to go by")
    if said.refers and said.unclear:
        doubts.append("not understood: " + ", ".join(f'"{each}"' for each in said.unclear))
    if said.relation not in (None, "with") and scene.found("landmark") < 0.2:
        doubts.append(f'the landmark "{said.landmark}" was not found')
    if said.kind and presence >= 0.5 and max(scene.found("noun"), scene.found("subject")) < 0.5:
        doubts.append(f'nothing clearly looks like "{said.kind}"')
    return doubts
