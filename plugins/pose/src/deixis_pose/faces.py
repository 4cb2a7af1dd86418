"""Finds every face, so that exports can blur it. A miss costs far more here than a false find.

The detector sees 192 pixels across and misses a face under about a twentieth of that, so a scan
goes through ever smaller tiles. That is too slow for every frame of a clip: a few frames a second
are scanned, and in those between, each face is followed from the scans on both sides.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from deixis_pose.crops import Crop, Pyramid
from deixis_pose.networks import Detection, Networks

SCAN_EVERY_NS = 200_000_000
FACES_TO_A_TILE = 13
"""How many of the smallest faces fit across the smallest tile."""
TILE_STEP = 2.5
FAINT, LIKELY, SURE = 0.12, 0.35, 0.6
"""The detector's scores. What is less than `SURE` in a tile must be `LIKELY` from close by."""
FACES_TO_A_CLOSE_UP = 5
TURNS = (0, 0.8, -0.8)
"""The detector finds a face that leans by up to about half a radian."""
HEAD_SCORE = 0.6


class Face(NamedTuple):
    x_px: float
    y_px: float
    side_px: float
    """From the brows to the chin."""
    turn: float = 0

    @classmethod
    def of(cls, found: Detection, turn: float = 0) -> Self:
        return cls(found.centre[0], found.centre[1], found.side_px, turn)

    def holds(self, other: "Face") -> bool:
        is_near = math.dist(self[:2], other[:2]) < 0.35 * self.side_px
        return is_near and other.side_px < 1.4 * self.side_px


class FaceFinder:
    def __init__(self, networks: Networks, smallest_px: float) -> None:
        self._networks, self._smallest_px = networks, smallest_px

    def in_clip(self, frames: Iterable[tuple[int, Pyramid]]) -> Iterator[list[Face]]:
        waiting: list[Pyramid] = []
        known: list[Face] = []
        scanned_ns = -math.inf
        for time_ns, image in frames:
            waiting.append(image)
            if time_ns - scanned_ns >= 0.9 * SCAN_EVERY_NS:
                yield from (found := self._up_to_a_scan(known, waiting))
                known, waiting, scanned_ns = found[-1], [], time_ns
        if waiting:
            yield from self._up_to_a_scan(known, waiting)

    def _up_to_a_scan(self, known: list[Face], images: Sequence[Pyramid]) -> list[list[Face]]:
        """Follows `known` forwards, scans the last image, and follows what is new backwards."""
        found = [known := self._follow(known, image, []) for image in images]
        found[-1] += (new := self._scan(images[-1], found[-1]))
        for image, faces in zip(images[-2::-1], found[-2::-1], strict=True):
            faces += (new := self._follow(new, image, faces))
        return found

    def _follow(self, faces: list[Face], image: Pyramid, known: list[Face]) -> list[Face]:
        return _distinct((seen for face in faces for seen in self._close_up(image, face)), known)

    def _scan(self, image: Pyramid, known: list[Face]) -> list[Face]:
        if image.is_blank:
            return []
        networks, whole, faces = self._networks, next(image.tiles(1)), list(known)
        # A face that fills the image needs room around it, and a camera may lie on its side.
        crops = [whole._replace(side_px=1.5 * whole.side_px), *self._tiles(image)]
        crops += (whole._replace(turn=quarters * math.pi / 2) for quarters in (1, 2, 3))
        for crop in crops:
            for found in networks.faces(image, [crop], FAINT):
                if _distinct([face := Face.of(found, crop.turn)], faces):
                    seen = [face] if found.score >= SURE else self._close_up(image, face)
                    faces += _distinct(seen, faces)
        heads = networks.heads(image, [whole], HEAD_SCORE)
        faces += _distinct(map(Face.of, heads), faces)
        return faces[len(known) :]

    def _tiles(self, image: Pyramid) -> Iterator[Crop]:
        least = min(FACES_TO_A_TILE * self._smallest_px / max(image.size), 1)
        steps = math.ceil(-math.log(least, TILE_STEP))
        for share in np.geomspace(1, least, steps + 1):
            yield from image.tiles(share)

    def _close_up(self, image: Pyramid, face: Face) -> list[Face]:
        """The faces at about that place, at the first turn that shows any."""
        for turn in (face.turn + each for each in TURNS):
            crop = Crop(face.x_px, face.y_px, FACES_TO_A_CLOSE_UP * face.side_px, turn)
            seen = (Face.of(each, turn) for each in self._networks.faces(image, [crop], LIKELY))
            if near := [each for each in seen if math.dist(each[:2], face[:2]) < face.side_px]:
                return near
        return []


def _distinct(faces: Iterable[Face], known: list[Face]) -> list[Face]:
    kept: list[Face] = []
    for face in faces:
        if not any(other.holds(face) for other in (*known, *kept)):
            kept.append(face)
    return kept
