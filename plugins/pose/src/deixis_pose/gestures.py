"""How likely an arm or a hand is to point, and along which rays.

This module measures the signs. Their weights are fitted, and lie in `deixis.cues.fitted`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deixis.cues.weights import weighted
from deixis.samples import PossibleRay, Ray, RaySource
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

Signs = dict[str, float]

SEEN = 0.5
FINGER_M, SIGHT_LINE_M = 0.09, 0.65
NOSE_M = 0.1
"""How far the nose stands out from between the ears, in the image, for a head in profile."""
TURNED_M = 0.015
"""With less than this, the head has no direction in the image."""
SIDE_ON = 0.35
"""Below this cosine of the shoulders' turn, a person faces neither to the camera nor away."""


class Arm(NamedTuple):
    """An arm, or a hand whose arm isn't seen."""

    signs: Signs
    """That it points."""
    rays: dict[Ray, Signs]
    """For each way to read its direction, the signs that this one is the truest."""


def possible_rays(arms: Sequence[Arm]) -> list[PossibleRay]:
    """Of one person, who points with one arm at most. The likeliest comes first."""
    odds = [math.exp(weighted("arm", arm.signs)) for arm in arms]
    found = []
    for arm, arm_odds in zip(arms, odds, strict=True):
        shares = {ray: math.exp(weighted("source", signs)) for ray, signs in arm.rays.items()}
        for ray, share in shares.items():
            chance = arm_odds / (1 + sum(odds)) * share / sum(shares.values())
            found.append(PossibleRay(ray, chance))
    return sorted(found, key=lambda each: -each.chance)


def lone_hand(hand: HandLandmarks) -> Arm:
    return Arm({"lone_hand": 1, **_hand_signs(hand)}, {_finger_ray(hand): {}})


def arm_of(body: BodyLandmarks, side: int, hand: HandLandmarks | None) -> Arm:
    shoulder, elbow, wrist = body.metres[[SHOULDERS[side], ELBOWS[side], WRISTS[side]]]
    elbow_px, wrist_px = body.px[[ELBOWS[side], WRISTS[side]]]
    forearm, lift_rad = _unit(wrist_px - elbow_px), _lift_rad(body, side)
    looks_along = math.tanh(2 * _forward_m(body) @ forearm / NOSE_M)
    signs = {
        "body": 1,
        "lift": min(lift_rad, 1),
        "lift_over_other": math.tanh(2 * (lift_rad - _lift_rad(body, 1 - side))),
        "bend": _angle_rad(elbow - shoulder, wrist - elbow),
        "forearm_up": max(-forearm[1], 0),
        # People look at what they reach for too, but then they open the hand.
        "looks_along_closed_hand": looks_along * (1 - _openness(hand) if hand else 0.5),
        "hidden_wrist": 1 - body.seen[WRISTS[side]],
    }
    return Arm(signs | (_hand_signs(hand) if hand else {}), _readings(body, side, hand))


def _readings(body: BodyLandmarks, side: int, hand: HandLandmarks | None) -> dict[Ray, Signs]:
    """People put the fingertip on their line of sight, so that ray is usually the truest. But a
    ray that is short in the image, such as from the eyes to a hand beside them, says little."""

    def log_length(ray: Ray, usual_m: float) -> float:
        length_px = _length(np.subtract(ray[2:4], ray[:2]))
        return math.log(length_px * ADULT_M / body.height_px / usual_m)

    forearm = _ray(body.px[ELBOWS[side]], body.px[WRISTS[side]], "forearm")
    rays: dict[Ray, Signs] = {forearm: {"forearm": 1}}
    if body.seen[EYES].max() > SEEN:
        tip_px = _farthest_px(hand) if hand else body.hand_crop(side).centre
        sight_line = _ray(body.px[EYES].mean(0), tip_px, "finger")
        rays[sight_line] = {"sight_line_length": log_length(sight_line, SIGHT_LINE_M)}
    if hand:
        finger = _finger_ray(hand)
        rays[finger] = {"hand": 1, "finger_length": log_length(finger, FINGER_M)}
    return rays


def head_ray(body: BodyLandmarks) -> Ray | None:
    """None for a head that faces straight at the camera or away, or is out of the image."""
    forward_m, eyes = _forward_m(body), body.px[EYES].mean(0)
    if body.seen[EYES].max() < SEEN or _length(forward_m) < TURNED_M:
        return None
    return _ray(eyes, eyes + 3 * forward_m * body.height_px / ADULT_M, "head")


def faces_camera(body: BodyLandmarks) -> bool | None:
    left, right = body.metres[SHOULDERS]
    leftwards = _unit(left - right)[0]
    return bool(leftwards > 0) if abs(leftwards) > SIDE_ON else None


def _hand_signs(hand: HandLandmarks) -> Signs:
    index, openness = _extension(hand, INDEX), _openness(hand)
    steepness = abs(_unit(_farthest_px(hand) - hand.px[WRIST])[1])
    return {
        "index_alone": max(index - openness, 0),
        "open_and_steep": openness * steepness,  # it waves, or hangs
    }


def _openness(hand: HandLandmarks) -> float:
    return float(np.median([_extension(hand, finger) for finger in (MIDDLE, RING, LITTLE)]))


def _extension(hand: HandLandmarks, finger: Sequence[int]) -> float:
    """About 0 for a curled finger and 1 for a straight one, which is as long as the palm."""
    knuckle, *_, tip = hand.metres[finger] - hand.metres[WRIST]
    return float(np.clip(_length(tip) / _length(knuckle) - 0.8, 0, 1))


def _farthest_px(hand: HandLandmarks) -> Points:
    """A straight finger's tip, or else a fist's knuckle."""
    return np.asarray(max(hand.px[INDEX], key=lambda point: _length(point - hand.px[WRIST])))


def _finger_ray(hand: HandLandmarks) -> Ray:
    return _ray(hand.px[INDEX[0]], hand.px[INDEX[-1]], "hand")


def _forward_m(body: BodyLandmarks) -> Points:
    """From between the ears to the nose, as the image shows it."""
    return np.asarray((body.px[NOSE] - body.px[EARS].mean(0)) * ADULT_M / body.height_px)


def _lift_rad(body: BodyLandmarks, side: int) -> float:
    """Between the trunk and the line from shoulder to wrist."""
    down = body.metres[HIPS].mean(0) - body.metres[SHOULDERS].mean(0)
    return _angle_rad(body.metres[WRISTS[side]] - body.metres[SHOULDERS[side]], down)


def _ray(start: Points, end: Points, source: RaySource) -> Ray:
    return Ray(float(start[0]), float(start[1]), float(end[0]), float(end[1]), source)


def _angle_rad(one: Points, other: Points) -> float:
    return float(np.arccos(np.clip(_unit(one) @ _unit(other), -1, 1)))


def _unit(vector: Points) -> Points:
    return vector / _length(vector)


def _length(vector: Points) -> float:
    return max(float(np.linalg.norm(vector)), 1e-9)
