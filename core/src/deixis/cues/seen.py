"""Turns people, a skeleton or gaze into one image's cues, and says why any cue is absent."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from deixis.cues.gaze import fixations
from deixis.cues.pointing import ARMS, OBSERVED, PREDICTED, Arm, gesture_of, placed
from deixis.geometry import Camera, Joint
from deixis.geometry.camera import Floats
from deixis.geometry.depth import points_in_box
from deixis.samples import Box, Cues, PossibleRay, Ray, Ray3D, RaySource
from deixis.samples.people import Person
from deixis.sessions.items import Body, Gaze

__all__ = ["from_body", "from_gaze", "from_people"]

CUES = ("pointing", "head", "gaze")
EYES, EARS = (Joint.EYE_LEFT, Joint.EYE_RIGHT), (Joint.EAR_LEFT, Joint.EAR_RIGHT)
HEAD_RAY_MM, FLESH_MM = 300, 80
SHORTEST_RAY = 0.005
"""As a share of the image's width. A shorter ray aims at the camera, and has no direction."""
SIDE_ON = 0.35
"""Below this cosine of the shoulders' turn, a person faces neither to the camera nor away."""
FIXATION_REACH_NS = 200_000_000
BACKGROUND = 0.4
"""Someone who appears smaller than this share of the nearest person is not the speaker."""
MOST_RAYS = 8
SLIGHT_GESTURE = 0.25
LEAST_IDLE = 1e-3
"""The chance that a person doesn't point is at least this, so that their odds are finite."""
ARM_MM = {"finger": (150, 1100), "forearm": (150, 400)}
"""How long each ray can be. Otherwise, depth has shown what lies behind one of its ends."""
FLAT_MM, FEWEST_READINGS = 20, 20


class MissingCue(StrEnum):
    """Why a cue couldn't be found, in words for the user."""

    NO_CALIBRATION = "the camera has no calibration, so joints can't be placed in its image"
    NOBODY = "no body is tracked"
    NO_PERSON = "nobody was found in the image"
    BACKGROUND = "only someone in the background points, who may be a picture or a reflection"
    SEVERAL = "several people point, and only the nearest one's ray is used"
    FLAT = "whoever points is flat in depth, like a picture"
    NOT_TRACKED = "this frame wasn't tracked"
    NO_ARM = "the arms' joints are missing"
    NO_POINTING = "nobody points"
    NO_RAY = "the pointing ray has no length in the image"
    NO_HEAD = "the head has no direction in the image"
    NO_GAZE = "no gaze was delivered"
    NOT_WORN = "the glasses aren't worn"
    GAZE_OUTSIDE = "the gaze is outside the image"
    NO_FIXATION = "the gaze doesn't rest anywhere"
    NO_MATCH = "the gaze from the glasses can't be located in this view"
    NO_WORDS = "no words were understood"


POINTING_LACKS = {
    MissingCue.NO_CALIBRATION,
    MissingCue.NOBODY,
    MissingCue.NO_PERSON,
    MissingCue.BACKGROUND,
    MissingCue.SEVERAL,
    MissingCue.FLAT,
    MissingCue.NOT_TRACKED,
    MissingCue.NO_ARM,
    MissingCue.NO_POINTING,
    MissingCue.NO_RAY,
}
"""Those that are about the pointing ray."""


class Seen(NamedTuple):
    """The cues of one image, and why any are missing."""

    cues: Cues = Cues()
    lacks: tuple[MissingCue, ...] = ()


def from_people(people: Sequence[Person]) -> Seen:
    """The cues of the nearest person who points, and every ray that anyone near may have."""
    bodies = [person for person in people if person.has_body]
    nearest = max(bodies, key=lambda person: person.height_px, default=None)
    least_px = BACKGROUND * nearest.height_px if nearest else 0
    near = [person for person in people if person.height_px >= least_px]
    cues = Cues(
        facing_camera=nearest.facing_camera if nearest else None,
        possible_rays=_possible_rays(near),
        bodies_px=tuple(person.box_px for person in bodies),
    )
    pointers = [person for person in near if person.pointing]
    if not people:
        return Seen(cues, (MissingCue.NO_PERSON,))
    if not pointers:
        is_far = any(person.pointing for person in people)
        return Seen(cues, (MissingCue.BACKGROUND if is_far else MissingCue.NO_POINTING,))

    speaker = max(pointers, key=lambda person: person.certainty * person.height_px)
    cues = replace(
        cues,
        rays=tuple(ray for ray in (speaker.pointing, speaker.head) if ray),
        facing_camera=speaker.facing_camera,
        speaker_px=speaker.box_px,
        certainty=speaker.certainty,
    )
    rivals = [person for person in pointers if person.height_px >= BACKGROUND * speaker.height_px]
    return Seen(cues, (MissingCue.SEVERAL,) if len(rivals) > 1 else ())


def from_frame(people: Sequence[Person]) -> Seen:
    """The same in a frame of an interaction. Someone is referring to something there, so a gesture
    counts that would be too slight in just any photo."""
    seen = from_people(people)
    return seen if seen.cues.rays else from_people(list(map(_with_slight_gesture, people)))


def _with_slight_gesture(person: Person) -> Person:
    chance = sum(each.chance for each in person.possible_rays)
    if person.pointing or chance < SLIGHT_GESTURE:
        return person
    likeliest = max(person.possible_rays, key=lambda each: each.chance)
    return replace(person, pointing=likeliest.ray, certainty=chance)


def _possible_rays(people: Sequence[Person]) -> tuple[PossibleRay, ...]:
    """Their rays, given that one of them speaks at most, and rather one who is near."""
    nearest_px = max((person.height_px for person in people), default=0)
    odds = []
    for person in people:
        idle_chance = max(1 - sum(each.chance for each in person.possible_rays), LEAST_IDLE)
        for ray, chance, _ in person.possible_rays:
            ray_odds = chance / idle_chance * person.height_px / nearest_px
            odds.append(PossibleRay(ray, ray_odds, person.box_px))
    total = 1 + sum(each.chance for each in odds)
    rays = [each._replace(chance=each.chance / total) for each in odds]
    return tuple(sorted(rays, key=lambda each: -each.chance)[:MOST_RAYS])


def with_depth(
    seen: Seen, depth_mm: ArrayLike, camera: Camera, depth_camera: Camera | None = None
) -> Seen:
    """Adds the ray in space to what `from_people` gave, if depth shows both its ends.

    A finger alone is too short for that. `camera` is at the scale of the cues' image.
    """
    cues = seen.cues
    if not cues.speaker_px or cues.ray_mm or cues.rays[0].source not in ARM_MM:
        return seen
    surface = partial(points_in_box, depth_mm=depth_mm, camera=camera, depth_camera=depth_camera)
    if _is_flat(surface(cues.speaker_px)):
        return Seen(Cues(gaze_px=cues.gaze_px), (MissingCue.FLAT,))
    ray = cues.rays[0]
    ends_px, ends_mm = np.reshape(ray[:4], (2, 2)), []
    reach_px = max(0.08 * math.dist(*ends_px), 2)
    for end_px in ends_px:
        # A fingertip is thin, so most of what surrounds it is the background.
        z_mm = np.sort(surface([*end_px - reach_px, *end_px + reach_px])[:, 2])
        ends_mm.append(camera.unproject(end_px, z_mm[2] if len(z_mm) > 2 else np.nan))
    shortest_mm, longest_mm = ARM_MM[ray.source]
    if not shortest_mm <= math.dist(*ends_mm) <= longest_mm:  # NaN fails this too
        return seen
    return seen._replace(cues=replace(cues, ray_mm=_ray_mm(ends_mm)))


def from_body(body: Body | None, camera: Camera | None) -> Seen:
    """The pointing ray if this person points, the head's ray, and which way they face."""
    if camera is None or body is None:
        return Seen(lacks=(MissingCue.NOBODY if camera else MissingCue.NO_CALIBRATION,))
    pointing, head = _pointing_ray(body, camera), _head_ray(body, camera)
    rays = tuple(found for found in (pointing, head) if isinstance(found, Ray))
    missing = tuple(found for found in (pointing, head) if isinstance(found, MissingCue))
    cues, gesture = Cues(rays, facing_camera=_faces(body, camera)), gesture_of(body)
    if gesture and isinstance(pointing, Ray):
        ends_mm = camera.from_depth_frame(_arm_mm(body, gesture.arm)[pointing.source])
        cues = replace(cues, speaker_px=body_box_px(body, camera), ray_mm=_ray_mm(ends_mm))
    return Seen(cues, missing)


def from_gaze(gazes: Sequence[tuple[int, Gaze]], time_ns: int, size_px: tuple[int, int]) -> Seen:
    """The fixation at a frame's time, from the gaze around it. The wearer faces away."""
    near = [f for f in fixations(gazes, size_px) if f.misses_ns(time_ns) <= FIXATION_REACH_NS]
    if near:
        fixation = min(near, key=lambda each: each.misses_ns(time_ns))
        return Seen(Cues(gaze_px=(fixation.x_px, fixation.y_px), facing_camera=False))
    if not gazes:
        return Seen(Cues(facing_camera=False), (MissingCue.NO_GAZE,))
    _, gaze = min(gazes, key=lambda timed: abs(timed[0] - time_ns))
    if not gaze.worn:
        return Seen(Cues(), (MissingCue.NOT_WORN,))
    is_inside = 0 <= gaze.x_px < size_px[0] and 0 <= gaze.y_px < size_px[1]
    missing = MissingCue.NO_FIXATION if is_inside else MissingCue.GAZE_OUTSIDE
    return Seen(Cues(facing_camera=False), (missing,))


def with_ray(seen: Seen, ray_px: tuple[float, float, float, float] | None) -> Seen:
    """Puts a person's ray, or none, in the place of the pointing that was found."""
    cues, box_px = seen.cues, seen.cues.speaker_px
    head = tuple(ray for ray in cues.rays if ray.source == "head")
    lacks = tuple(lack for lack in seen.lacks if lack not in POINTING_LACKS)
    cues = Cues(head, cues.gaze_px, cues.facing_camera)
    if ray_px is None:
        return Seen(cues, (MissingCue.NO_POINTING, *lacks))
    if box_px and not (box_px.x1 <= ray_px[0] <= box_px.x2 and box_px.y1 <= ray_px[1] <= box_px.y2):
        # It starts at someone else, whose head and stance aren't known.
        return Seen(replace(cues, rays=(Ray(*ray_px),), facing_camera=None), lacks)
    return Seen(replace(cues, rays=(Ray(*ray_px), *head), speaker_px=box_px), lacks)


def only(wanted: Collection[str], cues: Cues) -> Cues:
    """Keeps those of `CUES` that are wanted, and which way the speaker faces."""
    rays = [ray for ray in cues.rays if ("head" if ray.source == "head" else "pointing") in wanted]
    gaze_px = cues.gaze_px if "gaze" in wanted else None
    if "pointing" in wanted:
        return replace(cues, rays=tuple(rays), gaze_px=gaze_px)
    return Cues(tuple(rays), gaze_px, cues.facing_camera)


def _is_flat(points_mm: Floats) -> bool:
    if len(points_mm) < FEWEST_READINGS:
        return False
    centred_mm = points_mm - points_mm.mean(0)
    normal = np.linalg.svd(centred_mm, full_matrices=False).Vh[-1]
    return bool(np.percentile(abs(centred_mm @ normal), 90) < FLAT_MM)


def _ray_mm(ends_mm: ArrayLike) -> Ray3D:
    return Ray3D(*map(tuple, np.asarray(ends_mm, float).tolist()))


def _pointing_ray(body: Body, camera: Camera) -> Ray | MissingCue:
    gesture = gesture_of(body)
    if gesture is None:
        has_an_arm = any(placed(body, *arm[:3]) is not None for arm in ARMS)
        return MissingCue.NO_POINTING if has_an_arm else MissingCue.NO_ARM
    for source, ends_mm in _arm_mm(body, gesture.arm).items():
        if ray := _ray(ends_mm, camera, source):
            return ray
    return MissingCue.NO_RAY


def _arm_mm(body: Body, arm: Arm) -> dict[RaySource, ArrayLike]:
    """The ends of each ray that this arm gives, the truest first."""
    forearm: dict[RaySource, ArrayLike] = {"forearm": body.joints_mm[[arm.elbow, arm.wrist]]}
    sight = placed(body, *EYES, arm.fingertip, confidence=OBSERVED)
    return forearm if sight is None else {"finger": [sight[:2].mean(0), sight[2]], **forearm}


def body_box_px(body: Body, camera: Camera) -> Box | None:
    """None if nothing of them is in the image."""
    known = (body.confidence >= PREDICTED) & np.isfinite(body.joints_mm).all(1)
    joints_mm = camera.from_depth_frame(body.joints_mm[known])
    pixels = camera.project([joints_mm + side * FLESH_MM * np.array([1, 1, 0]) for side in (-1, 1)])
    if not np.isfinite(pixels).any():
        return None
    corners = np.nanmin(pixels, (0, 1)), np.nanmax(pixels, (0, 1))
    box_px = Box(*np.clip(corners, 0, (camera.width, camera.height)).ravel().tolist())
    return box_px if box_px.area else None


def _head_ray(body: Body, camera: Camera) -> Ray | MissingCue:
    joints = placed(body, *EYES, *EARS, Joint.NOSE)
    if joints is None:
        return MissingCue.NO_HEAD
    eyes, ears = joints[:4].reshape(2, 2, 3).mean(1)
    # On a Kinect's skeleton the eyes lie above the head's forward axis, and the nose below it.
    forward = (eyes + joints[4]) / 2 - ears
    ahead = eyes + HEAD_RAY_MM * forward / max(np.linalg.norm(forward), 1)
    return _ray([eyes, ahead], camera, "head") or MissingCue.NO_HEAD


def _ray(ends_mm: ArrayLike, camera: Camera, source: RaySource) -> Ray | None:
    start, end = camera.project(camera.from_depth_frame(ends_mm))
    if not np.linalg.norm(end - start) >= SHORTEST_RAY * camera.width:  # NaN fails this too
        return None
    return Ray(float(start[0]), float(start[1]), float(end[0]), float(end[1]), source)


def _faces(body: Body, camera: Camera) -> bool | None:
    shoulders = placed(body, Joint.SHOULDER_LEFT, Joint.SHOULDER_RIGHT)
    if shoulders is None:
        return None
    left, right = camera.from_depth_frame(shoulders)
    rightwards = np.cross((0, 1, 0), left + right)  # across the camera's line of sight to them
    leftwards = left - right
    along = leftwards @ rightwards
    clear = abs(along) > SIDE_ON * np.linalg.norm(leftwards) * np.linalg.norm(rightwards)
    return bool(along > 0) if clear else None
