"""From the chances of overlapping boxes to distinct objects."""

from dataclasses import replace
from statistics import mean

import torch
from torch import Tensor

from deixis.predictions import Alternative
from deixis.samples import SAME_OBJECT_IOU, Box, Sample
from deixis_heads.select.conditions import Scene
from deixis_heads.select.pointing import misses
from deixis_heads.select.usable import usable

LEAST_ALTERNATIVE = 0.01
LOCATED = 8
"""How many of the likeliest objects are compared with a ray in space."""
ERROR_3D_DEG = 15.0
"""Assumed: the error of a ray whose ends were read from a depth image."""


def distinct_objects(scene: Scene, chances: Tensor, most: int) -> list[tuple[Box, float]]:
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


def with_depth(objects: list[Alternative], sample: Sample) -> list[Alternative]:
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
