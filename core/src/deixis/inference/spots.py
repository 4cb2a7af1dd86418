"""Finds the free spot that is pointed at or looked at, for "over there"."""

from dataclasses import replace

import numpy as np

from deixis.inference.decisions import is_clear, pointing_to
from deixis.inference.referents import Referent
from deixis.predictions import Alternative
from deixis.samples import Box, Ray, Sample

WHERE = "Where should it go? Please point, or name something there."
STEPS = 120
"""The points along a ray at which its depth is compared with the scene's."""
PATCH = 0.005
"""Depth is read this far around a point, as a share of the image's width."""
MOST_MISS_DEG = 10.0
LEAST_REACH_MM = 150
"""A surface nearer than this to the fingertip is taken for the hand."""
USUAL_REACH = 2.0
"""Assumed: how far off a spot lies if nothing tells, in lengths of the ray."""

Point = tuple[float, float]


def spot(referent: Referent) -> Referent:
    """From the model's answer to "that one". A ray in an image doesn't say how far it goes."""
    found, sample = referent.prediction, referent.sample
    ray = next((each for each in found.rays if each.source != "head"), None)
    point_px = ray and _where_it_lands(ray, sample)
    doubts: tuple[str, ...] = ()
    score = sample.cues.certainty
    if point_px is None and sample.cues.gaze_px:
        point_px, score = sample.cues.gaze_px, 1
    elif point_px is None and ray and found.box and is_clear(found):
        point_px, score = _nearest_on(ray, found.box), found.score or score
    elif point_px is None and ray:
        point_px, score = _along(ray, USUAL_REACH), 0
        doubts = ("nothing shows how far along the ray the spot lies",)
    if point_px is None or sample.image is None:
        return referent.asking(WHERE, "no gesture shows the spot")
    x_px, y_px = np.clip(point_px, 0, (sample.image.width - 1, sample.image.height - 1)).tolist()
    answer = pointing_to(found, Alternative(score, point_mm=_locate((x_px, y_px), sample)))
    answer = replace(answer, point_px=(x_px, y_px), presence=None, doubts=doubts, question=WHERE)
    return replace(referent, prediction=answer)


def _where_it_lands(ray: Ray, sample: Sample) -> Point | None:
    """The first point along the ray in the image at which the scene meets the ray in space."""
    ray_mm, image = sample.cues.ray_mm, sample.image
    if ray_mm is None or image is None:
        return None
    diagonal = np.hypot(image.width, image.height) / np.hypot(ray.x1 - ray.x0, ray.y1 - ray.y0)
    best_px, least_deg = None, MOST_MISS_DEG
    for reach in np.linspace(1, 1 + diagonal, STEPS):
        x_px, y_px = _along(ray, float(reach))
        if not (0 <= x_px < image.width and 0 <= y_px < image.height):
            break
        point_mm = _locate((x_px, y_px), sample)
        if not point_mm or np.linalg.norm(np.subtract(point_mm, ray_mm[1])) < LEAST_REACH_MM:
            continue
        miss_deg = ray_mm.angle_deg(point_mm)
        if miss_deg < least_deg:
            best_px, least_deg = (x_px, y_px), miss_deg
        elif best_px and miss_deg > MOST_MISS_DEG:
            break
    return best_px


def _locate(point_px: Point, sample: Sample) -> tuple[float, float, float] | None:
    if sample.locate is None or sample.image is None:
        return None
    (x, y), reach = point_px, max(PATCH * sample.image.width, 2)
    return sample.locate(Box(x - reach, y - reach, x + reach, y + reach))


def _along(ray: Ray, reach: float) -> Point:
    return ray.x0 + reach * (ray.x1 - ray.x0), ray.y0 + reach * (ray.y1 - ray.y0)


def _nearest_on(ray: Ray, box: Box) -> Point:
    direction = np.subtract(ray[2:4], ray[:2])
    towards = np.reshape(box, (2, 2)).mean(axis=0) - ray[:2]
    return _along(ray, float(towards @ direction / (direction @ direction)))
