"""Whether a person points, with which arm, and when the gesture is at its apex."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deixis.geometry import Joint, Layout
from deixis.geometry.joints import KINECT
from deixis.samples import Cues, Ray3D
from deixis.sessions.items import Body

PREDICTED, OBSERVED = 1, 2
MIN_LIFT_DEG = 30
"""A hanging arm swings less far than this from the trunk."""
ALIKE = 0.7
"""Two arms lifted more alike than this are carrying, stretching, or resting on a table."""
MIN_STRETCH = 0.65
"""An arm folded further than this holds something, or is crossed. A right angle gives 0.71."""
PLATEAU = 0.9
STEADY_DEG = 8
"""A ray in the image that has turned further than this is on its way to something else."""


class Arm(NamedTuple):
    shoulder: Joint
    elbow: Joint
    wrist: Joint
    fingertip: Joint


ARMS = tuple(
    Arm(*(Joint[f"{joint}_{side}"] for joint in ("SHOULDER", "ELBOW", "WRIST", "HANDTIP")))
    for side in ("LEFT", "RIGHT")
)


SHOULDERS, HIPS = [Joint.SHOULDER_LEFT, Joint.SHOULDER_RIGHT], [Joint.HIP_LEFT, Joint.HIP_RIGHT]
SPINE = {Joint.NECK: SHOULDERS, Joint.SPINE_CHEST: SHOULDERS + HIPS, Joint.SPINE_NAVEL: HIPS}


class Gesture(NamedTuple):
    arm: Arm
    lift_deg: float
    """The angle between the trunk and the line from shoulder to wrist."""


def in_kinect_layout(body: Body, layout: Layout) -> Body:
    """The rules here go by `Joint`. A spine that the layout lacks is put between its sides."""
    if layout == KINECT:
        return body
    rows = layout.rows
    joints_mm = np.full((len(Joint), 3), np.nan, np.float32)
    confidence = np.zeros(len(Joint), np.uint8)
    joints_mm[[*rows]] = body.joints_mm[[*rows.values()]]
    confidence[[*rows]] = body.confidence[[*rows.values()]]
    for joint, sides in SPINE.items():
        if joint not in rows:
            joints_mm[joint], confidence[joint] = joints_mm[sides].mean(0), confidence[sides].min()
    return Body(body.id, joints_mm, np.zeros((len(Joint), 4), np.float32), confidence)


def placed(body: Body, *joints: Joint, confidence: int = PREDICTED) -> NDArray[np.float32] | None:
    """These joints in mm, (N, 3); None if the tracker is less sure of any, or gave no number."""
    joints_mm = body.joints_mm[list(joints)]
    sure = body.confidence[list(joints)].min() >= confidence and np.isfinite(joints_mm).all()
    return joints_mm if sure else None


def gesture_of(body: Body) -> Gesture | None:
    """None if this person isn't pointing, or too few of their joints are known to tell."""
    lifts = sorted(((_lift_deg(body, arm), arm) for arm in ARMS), reverse=True)
    (lift_deg, arm), (other_deg, _) = lifts
    points = lift_deg >= MIN_LIFT_DEG and other_deg <= ALIKE * lift_deg
    return Gesture(arm, lift_deg) if points else None


def apex_ns(bodies: Iterable[tuple[int, Body]]) -> int | None:
    """From one person's timed bodies, the middle of the longest hold of their raised arm."""
    gestures = [(time_ns, gesture_of(body)) for time_ns, body in bodies]
    lifts = np.array([gesture.lift_deg if gesture else 0 for _, gesture in gestures])
    if len(lifts) >= 3:  # a tracker's slip in one frame is no gesture, and ends none
        with_neighbours = np.lib.stride_tricks.sliding_window_view(np.pad(lifts, 1), 3)
        lifts = np.median(with_neighbours, axis=1)
    if not lifts.any():
        return None
    held = np.flatnonzero(lifts >= PLATEAU * lifts.max())
    breaks = np.flatnonzero(np.diff(held) > 1) + 1
    hold = max(np.split(held, breaks), key=len)
    pointing = [index for index in hold if gestures[index][1]]
    return gestures[pointing[len(pointing) // 2]][0] if pointing else None


def steadiest_ns(frames: Iterable[tuple[int, Cues]]) -> int | None:
    """From timed cues, the middle of the longest and clearest hold of one pointing ray."""
    holds: list[list[tuple[int, float]]] = []
    held_deg = math.nan
    for time_ns, cues in frames:
        if not cues.rays:
            held_deg = math.nan
            continue
        x0, y0, x1, y1, _ = cues.rays[0]
        aim_deg = math.degrees(math.atan2(y1 - y0, x1 - x0))
        if not abs(math.remainder(aim_deg - held_deg, 360)) <= STEADY_DEG:  # NaN fails this too
            holds.append([])
            held_deg = aim_deg
        holds[-1].append((time_ns, cues.certainty))
    hold = max(holds, key=lambda each: sum(chance**2 for _, chance in each), default=None)
    return hold[len(hold) // 2][0] if hold else None


def _lift_deg(body: Body, arm: Arm) -> float:
    """0 for an arm that is folded or unknown."""
    joints = placed(body, Joint.NECK, Joint.SPINE_NAVEL, arm.shoulder, arm.elbow, arm.wrist)
    if joints is None:
        return 0
    neck, navel, shoulder, elbow, wrist = joints.tolist()
    length_mm = math.dist(shoulder, elbow) + math.dist(elbow, wrist)
    if math.dist(shoulder, wrist) <= MIN_STRETCH * length_mm or neck == navel:
        return 0
    reach_from_the_neck = np.subtract(wrist, shoulder) + neck
    return Ray3D(neck, navel).angle_deg(reach_from_the_neck.tolist())
