"""What a gesture says once the scene is known: whether it is one, and whether the words fit it.

A hand above a table nearly always has some object in line with it. So that decides which ray is
meant, but counts for little as evidence that anyone points.
"""

import math
from dataclasses import replace

from torch import Tensor

from deixis.cues.weights import LIKELY, weighted
from deixis_heads.select.reading import Reading
from deixis_heads.select.usable import Usable

SUREST = 0.98
SUREST_FOR_A_WEARER = 0.7
"""Assumed. From the pointer's head, "that one" is too often wrong to be acted on unconfirmed."""
RIVAL_NAMES = 3.0
"""A name whose logit is this far behind a box's best name doesn't fit the box at all."""


def with_gesture(reading: Reading, cues: Usable, by_ray: Tensor) -> Reading:
    """`by_ray` has the probability of each ray, given the words and the scene."""
    chance = 0.0
    if cues.chance == 1 or cues.gaze_px:
        chance = 1.0
    elif cues.rays:
        chance = 1 / (1 + math.exp(-weighted("gesture", gesture_signs(cues, by_ray))))
        if cues.is_the_wearers(cues.rays[0]):
            chance = min(chance, SUREST_FOR_A_WEARER)
    rays = [cues.head] if cues.head else []
    if cues.rays and max(float(by_ray.sum()), cues.chance) >= LIKELY:
        rays.insert(0, cues.rays[int(by_ray.argmax())].ray)
    return replace(reading, gesture_chance=chance, rays=tuple(rays))


def gesture_signs(cues: Usable, by_ray: Tensor) -> dict[str, float]:
    return {"constant": 1, "by_look": _logit(cues.chance), "by_scene": float(by_ray.sum()) - 1}


def presence_signs(reading: Reading, chances: Tensor) -> dict[str, float]:
    """A faint match is enough if the speaker points at it, and no other name fits it better."""
    if reading.names is None or not reading.said.kind:
        return {}
    behind = reading.names.amax(dim=-1) - reading.scene.match("noun")
    fit = float(chances @ (1 - behind / RIVAL_NAMES).clamp(0, 1))
    return {"indicated": reading.gesture_chance * fit**2}


def _logit(chance: float) -> float:
    chance = min(max(chance, 1 - SUREST), SUREST)
    return math.log(chance / (1 - chance))
