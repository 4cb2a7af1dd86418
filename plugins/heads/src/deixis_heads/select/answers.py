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
    doubts, chances = _doubts(said, scene), logits.softmax(dim=-1)
    cued = sample.cues.rays or sample.cues.gaze_px
    if cued and not said.names_a_person and chances @ of_that_kind < 0.3:
        doubts.append(f'what the speaker indicates does not look like "{said.kind}"')
    if said.kind and presence >= 0.5 and max(scene.found("noun"), scene.found("subject")) < 0.5:
        doubts.append(f'nothing clearly looks like "{said.kind}"')
    scale = presence * (NOT_UNDERSTOOD if doubts else 1)
    objects = [
        Alternative(chance, box.scaled(sample.image.width, sample.image.height))
        for box, chance in _objects(scene, chances, max(LOCATED, 1 + options.alternatives))
    ]
    best, *others = (replace(o, score=o.score * scale) for o in _with_depth(objects, sample))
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


def _decision(presence: float, score: float, in_doubt: bool, options: SelectOptions) -> Decision:
    if presence < 0.5:
        return "absent"
    return "act" if score >= options.act_above and not in_doubt else "ask"


def _doubts(said: Expression, scene: Scene) -> list[str]:
    doubts = []
    if said.refers and not (said.description or said.excluded or said.unclear):
        doubts.append("there were no words to go by")
    if said.refers and said.unclear:
        doubts.append("not understood: " + ", ".join(f'"{each}"' for each in said.unclear))
    if said.relation not in (None, "with") and scene.found("landmark") < 0.2:
        doubts.append(f'the landmark "{said.landmark}" was not found')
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
    ray, locate = sample.cues.ray_mm, sample.locate
    if ray and locate and len(objects) > 1:
        points = [each.box and locate(each.box) for each in objects]
        fits = [p and 0.02 + (1 + (ray.angle_deg(p) / ERROR_3D_DEG) ** 2 / 4) ** -3 for p in points]
        unknown = mean([fit for fit in fits if fit] or [1])
        scores = [o.score * (fit or unknown) for o, fit in zip(objects, fits, strict=True)]
        rescale = sum(each.score for each in objects) / sum(scores)
        objects = [replace(o, score=s * rescale) for o, s in zip(objects, scores, strict=True)]
    return sorted(objects, key=lambda each: -each.score)
