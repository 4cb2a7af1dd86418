"""Whether a body or a hand points, how clearly, and along which ray."""

from typing import Literal, NamedTuple

import numpy as np

from deixis.samples import Ray, RaySource
from deixis_pose.crops import Points
from deixis_pose.landmarks import (
    ADULT_M,
    EARS,
    ELBOWS,
    EYES,
    HIPS,
    INDEX,
    LITTLE,
    MIDDLE,
    NOSE,
    RING,
    SHOULDERS,
    WRIST,
    WRISTS,
    BodyLandmarks,
    HandLandmarks,
)

Shape = Literal["index", "closed", "open"]

STRAIGHT, CURLED = 1.8, 0.8
"""A fingertip's distance from the wrist, over its knuckle's: a finger is as long as the palm."""
HANGING_DEG, RAISED_DEG = 25, 50
"""An arm's angle to the trunk. Between the two it may as well rest on a knee or a table."""
BENT_DEG, FOLDED_DEG = 55, 95
"""At the elbow. The network gives a straight arm as much as 40°."""
SEEN = 0.3
APART_DEG = 12
"""Two arms that are lifted more alike than this are carrying, stretching or resting."""
TURNED_M = 0.015
"""How far the nose stands out from between the ears, in the image, once the head has turned."""
SHORTEST_M = 0.12
"""A ray that is shorter in the image aims at the camera."""
SIDE_ON = 0.35
"""Below this cosine of the shoulders' turn, a person faces neither to the camera nor away."""


class Pointing(NamedTuple):
    certainty: float
    ray: Ray


def hand_shape(hand: HandLandmarks) -> Shape:
    """`index` if that finger is out and the others aren't. A fist may hide one that is."""
    index, middle, ring, little = (
        (_length(hand.metres[tip] - hand.metres[WRIST]) / palm - CURLED) / (STRAIGHT - CURLED)
        for knuckle, _, _, tip in (INDEX, MIDDLE, RING, LITTLE)
        for palm in [_length(hand.metres[knuckle] - hand.metres[WRIST])]
    )
    others = float(np.median([middle, ring, little]))
    if index > 0.45 and index - others > 0.35:
        return "index"
    return "closed" if others < 0.2 else "open"


def hand_gesture(hand: HandLandmarks) -> Pointing | None:
    """Of a hand whose arm isn't seen."""
    return Pointing(0.95, _finger_ray(hand)) if hand_shape(hand) == "index" else None


def may_point(body: BodyLandmarks, side: int) -> bool:
    """Whether this arm is worth reading its hand: the wrist is seen, and doesn't just hang."""
    forearm = body.metres[WRISTS[side]] - body.metres[ELBOWS[side]]
    lift_deg = max(_lift_deg(body, side), _angle_deg(forearm, _down(body)) / 2)
    return bool(body.seen[WRISTS[side]] > SEEN and lift_deg > HANGING_DEG)


def arm_gesture(body: BodyLandmarks, side: int, hand: HandLandmarks | None) -> Pointing | None:
    """An index finger that is out is enough. Without one, it takes several weaker signs."""
    shape = hand_shape(hand) if hand else None
    if (ray := _arm_ray(body, side, hand, shape)) is None:
        return None
    shoulder, elbow, wrist = body.metres[[SHOULDERS[side], ELBOWS[side], WRISTS[side]]]
    bend_deg, lift_deg = _angle_deg(elbow - shoulder, wrist - elbow), _lift_deg(body, side)
    other_deg = _lift_deg(body, 1 - side)
    alone = lift_deg > other_deg + APART_DEG and other_deg < RAISED_DEG + APART_DEG
    if shape == "index":
        holds = bend_deg > FOLDED_DEG and not alone
        return None if holds else Pointing(0.95 if bend_deg < FOLDED_DEG else 0.7, ray)
    along = np.subtract(ray[2:4], ray[:2])
    looks_m = float(_forward_m(body) @ along) / _length(along)
    if bend_deg > FOLDED_DEG or looks_m < -TURNED_M or lift_deg < other_deg - APART_DEG:
        return None
    reach_px = body.px[WRISTS[side]] - body.px[SHOULDERS[side]]
    down_px = body.px[HIPS].mean(0) - body.px[SHOULDERS].mean(0)
    stands_out = alone and _angle_deg(reach_px, down_px) > HANGING_DEG
    raised = alone and lift_deg > RAISED_DEG
    signs = sum((stands_out, raised, looks_m > TURNED_M, shape == "closed"))
    signs -= (shape == "open" and not raised) + 2 * (bend_deg > BENT_DEG)
    return Pointing(0.2 + 0.15 * signs, ray) if signs >= 2 else None


def head_ray(body: BodyLandmarks) -> Ray | None:
    """None for a head that faces straight at the camera or away, or is out of the image."""
    forward_m, eyes = _forward_m(body), body.px[EYES].mean(0)
    if body.seen[EYES].max() < 0.5 or _length(forward_m) < TURNED_M:
        return None
    return _ray(eyes, eyes + 3 * forward_m * body.height_px / ADULT_M, "head")


def faces_camera(body: BodyLandmarks) -> bool | None:
    left, right = body.metres[SHOULDERS]
    leftwards = (left - right)[0] / _length(left - right)
    return bool(leftwards > 0) if abs(leftwards) > SIDE_ON else None


def aims_down(ray: Ray) -> bool | None:
    """A hand that comes in from the top is of someone opposite; from the bottom, of the wearer."""
    down = ray.y1 - ray.y0
    return down > 0 if abs(down) > abs(ray.x1 - ray.x0) else None


def _arm_ray(
    body: BodyLandmarks, side: int, hand: HandLandmarks | None, shape: Shape | None
) -> Ray | None:
    """People put the fingertip on their line of sight, so that ray is the truest. A finger tells
    more where it is much nearer to the camera than the face."""
    eyes, elbow, wrist = body.px[EYES].mean(0), body.px[ELBOWS[side]], body.px[WRISTS[side]]
    shortest_px = SHORTEST_M * body.height_px / ADULT_M
    tip = hand.px[INDEX[-1 if shape != "closed" else 1]] if hand else body.hand_crop(side).centre
    sighted = body.seen[EYES].max() > 0.5 and _length(tip - eyes) > shortest_px
    if hand and shape == "index":
        near = hand.height_px > 2 * body.height_px
        if near or not sighted:
            return _finger_ray(hand)
    if sighted:
        return _ray(eyes, tip, "finger")
    return _ray(elbow, wrist, "forearm") if _length(wrist - elbow) > shortest_px else None


def _finger_ray(hand: HandLandmarks) -> Ray:
    return _ray(hand.px[INDEX[0]], hand.px[INDEX[-1]], "hand")


def _forward_m(body: BodyLandmarks) -> Points:
    """From between the ears to the nose, as the image shows it."""
    return np.asarray((body.px[NOSE] - body.px[EARS].mean(0)) * ADULT_M / body.height_px)


def _down(body: BodyLandmarks) -> Points:
    return np.asarray(body.metres[HIPS].mean(0) - body.metres[SHOULDERS].mean(0))


def _lift_deg(body: BodyLandmarks, side: int) -> float:
    return _angle_deg(body.metres[WRISTS[side]] - body.metres[SHOULDERS[side]], _down(body))


def _ray(start: Points, end: Points, source: RaySource) -> Ray:
    return Ray(float(start[0]), float(start[1]), float(end[0]), float(end[1]), source)


def _angle_deg(one: Points, other: Points) -> float:
    return float(np.degrees(np.arccos(np.clip(one @ other / _length(one) / _length(other), -1, 1))))


def _length(vector: Points) -> float:
    return max(float(np.linalg.norm(vector)), 1e-9)
