"""A standing person who faces the exo camera: the Azure Kinect's 32 joints, and a figure."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from deixis_simulator.canvas import Limb
from deixis_simulator.things import Colour
from deixis_simulator.viewpoint import UP, Array, Point, unit

Side = Literal["left", "right"]

SKINS: tuple[Colour, ...] = (246, 208, 180), (226, 176, 136), (186, 132, 94), (130, 88, 62)
HAIRS: tuple[Colour, ...] = (48, 38, 34), (104, 68, 42), (176, 132, 76), (150, 150, 150)
SHIRTS: tuple[Colour, ...] = (112, 128, 150), (150, 118, 156), (96, 142, 144), (176, 172, 164)
TROUSERS, DARK = (66, 74, 96), (36, 34, 38)

PELVIS, CHEST, NECK, HEAD, NOSE, EYES, EARS = 0, 2, 3, 26, 27, [28, 30], [29, 31]
SHOULDER: dict[Side, int] = {"left": 5, "right": 12}
"""The elbow, wrist, hand, hand tip and thumb follow it."""

# In mm from the floor under the pelvis. Facing the camera, the person's left is the room's +x.
_SPINE = [(0, 0, 950), (0, 0, 1130), (0, 0, 1280), (0, 0, 1490)]
_ARM = [(40, 0, 1450), (185, 0, 1420), (225, 10, 1140), (235, -20, 900)]
_HAND = [(235, -30, 820), (230, -35, 730), (205, -60, 830)]
_LEG = [(90, 0, 940), (95, -10, 510), (100, 10, 90), (110, -150, 30)]
_STANDING = np.array(
    _SPINE
    + [(side * x, y, z) for side in (1, -1) for x, y, z in _ARM + _HAND]
    + [(side * x, y, z) for side in (1, -1) for x, y, z in _LEG]
    + [(0, 0, 1600)] * 6,
    float,
)
# From the head joint, as (left, forward, up): the nose, then an eye and an ear on each side.
_FACE = np.array([(0, 104, 0), (34, 80, 32), (88, 0, 16), (-34, 80, 32), (-88, 0, 16)])
REACH_MM = 670


class Pose(NamedTuple):
    facing: Point
    """The head's direction."""
    arm: Side = "right"
    aim: Point = (0, -1, 0)
    """From between the eyes through the fingertip, once the arm is up."""
    raised: float = 0
    """From 0 at rest to 1 while pointing."""


@dataclass(frozen=True)
class SimulatedPerson:
    place_mm: Point
    scale: float
    skin: Colour
    hair: Colour
    shirt: Colour

    @classmethod
    def at(cls, x_mm: float, y_mm: float, rng: np.random.Generator) -> Self:
        skin, hair, shirt = (some[rng.integers(len(some))] for some in (SKINS, HAIRS, SHIRTS))
        return cls((x_mm, y_mm, 0), rng.uniform(0.94, 1.04), skin, hair, shirt)

    def eyes_mm(self, facing: Point) -> Array:
        result: Array = self.joints_mm(Pose(facing))[EYES].mean(0)
        return result

    def joints_mm(self, pose: Pose) -> Array:
        """(32, 3), in the room."""
        joints = _STANDING.copy()
        forward = unit(np.array(pose.facing))
        left = unit(np.cross(UP, forward))
        joints[NOSE:] += _FACE @ [left, forward, np.cross(forward, left)]
        if pose.raised:
            arm = joints[SHOULDER[pose.arm] :][:6]
            pointing = _pointing_arm(arm[0], joints[EYES].mean(0), unit(np.array(pose.aim)))
            arm[1:] += pose.raised * (pointing - arm[1:])
        result: Array = joints * self.scale + self.place_mm
        return result

    def _arm(self, joints_mm: Array, side: Side) -> Iterator[Limb]:
        shoulder, elbow, wrist, hand, tip, thumb = joints_mm[SHOULDER[side] :][:6]
        yield Limb(shoulder, elbow, 48, self.shirt)
        yield Limb(elbow, wrist, 33, self.skin)
        yield Limb(wrist, hand, 35, self.skin)
        yield Limb(hand, tip, 12, self.skin)
        yield Limb(wrist, thumb, 12, self.skin)

    def trunk(self) -> Iterator[Limb]:
        """All that never moves."""
        joints = self.joints_mm(Pose((0, -1, 0)))
        for hip, knee, ankle, foot in (joints[18:22], joints[22:26]):
            yield Limb(hip * (1, 1, 0.96), knee, 80, TROUSERS)
            yield Limb(knee, ankle, 58, TROUSERS)
            yield Limb(ankle, foot, 42, DARK)
        yield Limb(joints[PELVIS] + 50 * UP, joints[CHEST] + 20 * UP, 172, self.shirt)
        yield Limb(joints[SHOULDER["left"]], joints[SHOULDER["right"]], 52, self.shirt)
        yield Limb(joints[NECK] - 20 * UP, joints[HEAD], 42, self.skin)

    def head_and_arms(self, pose: Pose) -> Iterator[Limb]:
        joints_mm = self.joints_mm(pose)
        for side in SHOULDER:
            yield from self._arm(joints_mm, side)
        centre, nose, eyes = joints_mm[HEAD], joints_mm[NOSE], joints_mm[EYES]
        forward, left = unit(nose - centre), unit(eyes[0] - eyes[1])
        up = np.cross(forward, left)
        face, crown = centre + 8 * up, centre + 34 * up - 20 * forward
        mouth = centre - 38 * up + 88 * forward
        yield Limb(crown, crown, 94, self.hair)
        yield Limb(face, face, 96, self.skin)
        yield Limb(nose - 14 * forward, nose - 8 * forward, 13, self.skin)
        yield Limb(mouth - 16 * left, mouth + 16 * left, 5, (170, 96, 90))
        for eye in eyes + 8 * forward:
            yield Limb(eye, eye, 10, DARK)


def _pointing_arm(shoulder: Array, eyes: Array, aim: Array) -> Array:
    """From elbow to thumb, with the fingertip at arm's length on the line of sight."""
    closest = (shoulder - eyes) @ aim
    beside = np.linalg.norm(eyes + closest * aim - shoulder)
    tip = eyes + (closest + np.sqrt(REACH_MM**2 - beside**2)) * aim
    elbow = shoulder + 0.41 * (tip - shoulder) + 45 * unit(shoulder * (1, 0, 0) / 300 - UP)
    wrist, hand = (elbow + share * (tip - elbow) for share in (0.6, 0.76))
    return np.array([elbow, wrist, hand, tip, hand + 40 * UP])
