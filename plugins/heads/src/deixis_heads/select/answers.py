"""From each candidate's odds to an answer: distinct objects, their scores, and what to do."""

from dataclasses import dataclass, replace
from statistics import mean

import torch
from torch import Tensor

from deixis.predictions import Alternative, Decision, Prediction
from deixis.samples import Box, Sample
from deixis_heads import SelectOptions
from deixis_heads.expressions import Expression
from deixis_heads.select.conditions import Scene
from deixis_heads.select.cues import usable
from deixis_heads.select.layout import iou_with
from deixis_heads.select.pointing import misses
from deixis_heads.select.positions import AXES, along_axes

SAME_OBJECT_IOU = 0.5
LEAST_ALTERNATIVE = 0.01
NOT_UNDERSTOOD = 0.5
"""The share of each score that is kept if some words had to be ignored."""
LOCATED = 8
"""How many of the likeliest objects are compared with a ray in space."""
ERROR_3D_DEG = 15.0
"""Assumed: the error of a ray whose ends were read from a depth image."""


@dataclass(frozen=True)
class Reading:
    """What the head made of one sample's words."""

    said: Expression
    scene: Scene
    met: Tensor
    """(K,) the probability that each box meets the words' conditions."""
    notes: list[str]


def answer(
    sample: Sample, reading: Reading, logits: Tensor, presence: float, options: SelectOptions
) -> Prediction:
    assert sample.image is not None
    said, scene = reading.said, reading.scene
    of_that_kind = scene.of_that_kind() if said.kind else scene.layout.real[0].float()
    presence *= float((reading.met * of_that_kind).max() / of_that_kind.max()) * said.refers
    chances, size_px = logits.softmax(dim=-1), (sample.image.width, sample.image.height)
    found = _objects(scene, chances, max(LOCATED, 1 + options.alternatives))
    objects = _with_depth([Alternative(c, box.scaled(*size_px)) for box, c in found], sample)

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


def _objects(scene: Scene, chances: Tensor, most: int) -> list[tuple[Box, float]]:
    """The likeliest distinct objects: the mean of each one's boxes, and the chance of them all."""
    boxes, same = scene.layout.boxes[0], scene.layout.iou[0] >= SAME_OBJECT_IOU
    same |= torch.eye(len(same), dtype=torch.bool, device=same.device)  # boxes of no area
    objects: list[tuple[Box, float]] = []
    while len(objects) < most:
        pooled = (same * chances).sum(dim=-1)
        index = int((pooled + chances / 2).argmax())
        if objects and pooled[index] < LEAST_ALTERNATIVE:
            break
        box = ((chances * same[index] / pooled[index]) @ boxes).clamp(0, 1)
        objects.append((Box(*box.tolist()), min(float(pooled[index]), 1.0)))
        chances = chances * ~same[index]
    return objects


def _with_depth(objects: list[Alternative], sample: Sample) -> list[Alternative]:
    """Best first. A ray in space tells apart objects that lie on one ray in the image."""
    if sample.cues.ray_mm and sample.locate and len(objects) > 1:
        fits = [each.box and _fit_in_depth(each.box, sample) for each in objects]
        unknown = mean([fit for fit in fits if fit] or [1])
        scores = [o.score * (fit or unknown) for o, fit in zip(objects, fits, strict=True)]
        rescale = sum(each.score for each in objects) / sum(scores)
        objects = [replace(o, score=s * rescale) for o, s in zip(objects, scores, strict=True)]
    return sorted(objects, key=lambda each: -each.score)


def _fit_in_depth(box: Box, sample: Sample) -> float | None:
    """Of the miss in space, only what the miss in the image has not already counted."""
    ray_mm, ray = sample.cues.ray_mm, usable(sample).pointing
    if not (ray_mm and sample.locate and (point_mm := sample.locate(box))):
        return None
    seen_deg = (
        float(misses(torch.Tensor([ray[:4]]), torch.Tensor([[box]]))[0].rad2deg()) if ray else 0
    )
    squared = max(ray_mm.angle_deg(point_mm) ** 2 - seen_deg**2, 0) / ERROR_3D_DEG**2
    return 0.02 + (1 + squared / 4) ** -3
