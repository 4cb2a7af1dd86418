"""The joints of a skeleton, and the layouts that order them. Left is the person's own left."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple, Self

from deixis.kit.errors import InputError, suggest


class Joint(IntEnum):
    """A row of `Body.joints_mm` in the Azure Kinect's layout. Other layouts share these names."""

    PELVIS = 0
    SPINE_NAVEL = 1
    SPINE_CHEST = 2
    NECK = 3
    CLAVICLE_LEFT = 4
    SHOULDER_LEFT = 5
    ELBOW_LEFT = 6
    WRIST_LEFT = 7
    HAND_LEFT = 8
    HANDTIP_LEFT = 9
    THUMB_LEFT = 10
    CLAVICLE_RIGHT = 11
    SHOULDER_RIGHT = 12
    ELBOW_RIGHT = 13
    WRIST_RIGHT = 14
    HAND_RIGHT = 15
    HANDTIP_RIGHT = 16
    THUMB_RIGHT = 17
    HIP_LEFT = 18
    KNEE_LEFT = 19
    ANKLE_LEFT = 20
    FOOT_LEFT = 21
    HIP_RIGHT = 22
    KNEE_RIGHT = 23
    ANKLE_RIGHT = 24
    FOOT_RIGHT = 25
    HEAD = 26
    NOSE = 27
    EYE_LEFT = 28
    EAR_LEFT = 29
    EYE_RIGHT = 30
    EAR_RIGHT = 31


PARENTS = {
    Joint.SPINE_NAVEL: Joint.PELVIS,
    Joint.SPINE_CHEST: Joint.SPINE_NAVEL,
    Joint.NECK: Joint.SPINE_CHEST,
    Joint.CLAVICLE_LEFT: Joint.SPINE_CHEST,
    Joint.SHOULDER_LEFT: Joint.CLAVICLE_LEFT,
    Joint.ELBOW_LEFT: Joint.SHOULDER_LEFT,
    Joint.WRIST_LEFT: Joint.ELBOW_LEFT,
    Joint.HAND_LEFT: Joint.WRIST_LEFT,
    Joint.HANDTIP_LEFT: Joint.HAND_LEFT,
    Joint.THUMB_LEFT: Joint.WRIST_LEFT,
    Joint.CLAVICLE_RIGHT: Joint.SPINE_CHEST,
    Joint.SHOULDER_RIGHT: Joint.CLAVICLE_RIGHT,
    Joint.ELBOW_RIGHT: Joint.SHOULDER_RIGHT,
    Joint.WRIST_RIGHT: Joint.ELBOW_RIGHT,
    Joint.HAND_RIGHT: Joint.WRIST_RIGHT,
    Joint.HANDTIP_RIGHT: Joint.HAND_RIGHT,
    Joint.THUMB_RIGHT: Joint.WRIST_RIGHT,
    Joint.HIP_LEFT: Joint.PELVIS,
    Joint.KNEE_LEFT: Joint.HIP_LEFT,
    Joint.ANKLE_LEFT: Joint.KNEE_LEFT,
    Joint.FOOT_LEFT: Joint.ANKLE_LEFT,
    Joint.HIP_RIGHT: Joint.PELVIS,
    Joint.KNEE_RIGHT: Joint.HIP_RIGHT,
    Joint.ANKLE_RIGHT: Joint.KNEE_RIGHT,
    Joint.FOOT_RIGHT: Joint.ANKLE_RIGHT,
    Joint.HEAD: Joint.NECK,
    Joint.NOSE: Joint.HEAD,
    Joint.EYE_LEFT: Joint.HEAD,
    Joint.EAR_LEFT: Joint.HEAD,
    Joint.EYE_RIGHT: Joint.HEAD,
    Joint.EAR_RIGHT: Joint.HEAD,
}
"""Each joint's parent, and so the 31 bones. The pelvis is the root."""


def _both(*joints: str) -> tuple[str, ...]:
    return tuple(f"{joint}_{side}" for joint in joints for side in ("LEFT", "RIGHT"))


LAYOUTS = {
    "kinect": tuple(joint.name for joint in Joint),
    "coco": ("NOSE", *_both("EYE", "EAR", "SHOULDER", "ELBOW", "WRIST", "HIP", "KNEE", "ANKLE")),
    "mediapipe": (
        "NOSE",
        *(f"EYE{part}_{side}" for side in ("LEFT", "RIGHT") for part in ("_INNER", "", "_OUTER")),
        *_both("EAR", "MOUTH", "SHOULDER", "ELBOW", "WRIST", "PINKY", "HANDTIP", "THUMB"),
        *_both("HIP", "KNEE", "ANKLE", "HEEL", "FOOT"),
    ),
}


class Layout(NamedTuple):
    """The names of a skeleton stream's joints, in the order of its bodies' rows."""

    joints: tuple[str, ...]

    @classmethod
    def of(cls, details: Mapping[str, Any]) -> Self:
        """From a stream's `details["layout"]`: one of `LAYOUTS`, or a list of joints' names."""
        given = details.get("layout", "kinect")
        if not isinstance(given, str):
            return cls(tuple(str(joint).upper() for joint in given))
        if given not in LAYOUTS:
            raise InputError(f'no joint layout "{given}". {suggest(given, LAYOUTS)}')
        return cls(LAYOUTS[given])

    @property
    def rows(self) -> dict[Joint, int]:
        """The row of each `Joint` that this layout has."""
        return {
            Joint[name]: row for row, name in enumerate(self.joints) if name in Joint.__members__
        }

    @property
    def bones(self) -> list[tuple[int, int]]:
        """Each joint's row, with that of its nearest ancestor that this layout has."""
        rows, bones = self.rows, []
        for joint, row in rows.items():
            parent = PARENTS.get(joint)
            while parent is not None and parent not in rows:
                parent = PARENTS.get(parent)
            if parent is not None:
                bones.append((row, rows[parent]))
        return bones


KINECT = Layout(LAYOUTS["kinect"])
