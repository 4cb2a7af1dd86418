"""Turns what the search found into the contract's people."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from PIL.Image import Image

from deixis.contracts.tracker import Person, Tracker
from deixis.cues.weights import LIKELY
from deixis.samples import Box, Ray
from deixis_pose import PoseOptions, faces, weights
from deixis_pose.crops import Points, Pyramid
from deixis_pose.following import Follower
from deixis_pose.gestures import faces_camera, head_ray, possible_rays
from deixis_pose.landmarks import ADULT_M, EARS, NOSE
from deixis_pose.networks import Networks
from deixis_pose.search import Figure, Search

SIDES = ("LEFT", "RIGHT")
LEFT_ROWS = {"EAR": 7, "SHOULDER": 11, "ELBOW": 13, "WRIST": 15, "HAND": 19, "HIP": 23, "KNEE": 25}
BODY_JOINTS = {
    "NOSE": 0,
    "EYE_LEFT": 2,
    "EYE_RIGHT": 5,
    **{
        f"{joint}_{name}": row + side
        for joint, row in (LEFT_ROWS | {"ANKLE": 27, "FOOT": 31}).items()
        for side, name in enumerate(SIDES)
    },
}
HAND_JOINTS = {"WRIST": 0, "THUMB": 4, "HAND": 5, "HANDTIP": 8}
SMALLEST_PX = 100
"""No gesture can be read in an image that is smaller across."""
LEAST_CHANCE = 0.002
"""A less likely ray could change no answer, and is left out."""
FACE_M, FLESH_M, FINGER_M = 0.17, 0.08, 0.015
"""A face's width and height, and how far the outline lies beyond a body's or a hand's joints."""


class PoseTracker(Tracker):
    faces_apart_ns = 90_000_000  # every third frame, at 30 a second

    def __init__(self, options: PoseOptions) -> None:
        self._options = options

    def warm_up(self) -> None:
        _networks(self._options)

    def track(self, image: Image) -> list[Person]:
        return people_of(self.figures(image), image.size)

    def follow(self, frames: Iterable[tuple[int, Image]]) -> Iterator[list[Person]]:
        follower = Follower(_networks(self._options), self.figures)
        for time_ns, image in frames:
            yield people_of(follower.figures_in(image, time_ns), image.size)

    def figures(self, image: Image) -> list[Figure]:
        """The landmarks that were found, before any weight is put on them."""
        networks, pyramid = _networks(self._options), Pyramid(image)
        if max(image.size) < SMALLEST_PX or pyramid.is_blank:
            return []
        return Search(networks, pyramid, self._options.people).figures()

    def face_method(self) -> str:
        return faces.face_finder(self._options).method

    def faces(self, frames: Iterable[tuple[int, Image]]) -> Iterator[list[Box]]:
        return faces.face_finder(self._options).in_clip(frames)


@cache
def _networks(options: PoseOptions) -> Networks:
    return Networks.load(weights.read(weights.locate(options)))


def people_of(figures: Iterable[Figure], size_px: tuple[int, int]) -> list[Person]:
    people = [_person_of(figure, size_px) for figure in figures]
    in_view = [person for person in people if person.box_px.area]
    return sorted(in_view, key=lambda person: -person.height_px)


def _person_of(figure: Figure, size_px: tuple[int, int]) -> Person:
    body, face = figure.body, figure.face
    sized = body or next(iter(figure.hands.values()), None)
    height_px = sized.height_px if sized else face.side_px * ADULT_M / FACE_M if face else 0
    metre_px = height_px / ADULT_M
    joints: dict[str, Points] = {}
    outline = [_around(hand.px, FINGER_M * metre_px) for hand in figure.hands.values()]
    face_px = face and _around(face.centre[None], 0.6 * face.side_px)
    if body:
        joints = {name: body.px[row] for name, row in BODY_JOINTS.items() if body.seen[row] > 0.5}
        outline.append(_around(body.px[body.seen > 0.3], FLESH_M * metre_px))
        if face_px is None and body.seen[NOSE] > 0.5:
            face_px = _around(body.px[[NOSE, *EARS]].mean(0)[None], 0.7 * FACE_M * metre_px)
    for side, hand in figure.hands.items():
        suffix = "" if side is None else f"_{SIDES[side]}"
        joints |= {name + suffix: hand.px[row] for name, row in HAND_JOINTS.items()}
    if face_px is not None:
        outline.append(face_px)
    rays = possible_rays(figure.arms)
    certainty = sum(each.chance for each in rays)
    pointing = rays[0].ray if certainty >= LIKELY else None
    return Person(
        _box(np.concatenate(outline), size_px),
        float(height_px),
        face_px=None if face_px is None else _box(face_px, size_px),
        joints_px={name: (float(x), float(y)) for name, (x, y) in joints.items()},
        pointing=pointing,
        certainty=certainty,
        head=head_ray(body) if body else None,
        facing_camera=faces_camera(body) if body else _aims_down(pointing),
        possible_rays=tuple(each for each in rays if each.chance >= LEAST_CHANCE),
    )


def _aims_down(ray: Ray | None) -> bool | None:
    """A hand that comes in from the top is of someone opposite; from the bottom, of the wearer."""
    if ray is None or abs(ray.y1 - ray.y0) <= abs(ray.x1 - ray.x0):
        return None
    return ray.y1 > ray.y0


def _around(points: Points, margin_px: float) -> Points:
    return np.array([points.min(0) - margin_px, points.max(0) + margin_px])


def _box(points: Points, size_px: tuple[int, int]) -> Box:
    return Box(*np.clip(_around(points, 0), 0, size_px).ravel().tolist())
