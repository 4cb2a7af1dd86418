"""Finds every face, so that exports can blur it. A miss costs far more here than a false find.

Scanning a whole frame is too slow for every frame of a clip. So a few frames a second are scanned,
and in those between, each face is followed from the scans on both sides.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from deixis_pose.centerface import CenterFace
from deixis_pose.crops import Crop, Pyramid
from deixis_pose.networks import Networks

SCAN_EVERY_NS = 200_000_000
SMALLEST_PX = 14
"""CenterFace finds faces from this size on, so a large image is shrunk until the smallest are."""
UNSHRUNK_PX, OVERVIEW_PX, CLOSE_UP_PX = 640, 224, 96
FACES_TO_A_CLOSE_UP = 3
SCANNED, FOLLOWED, TURNED, HEAD = 0.3, 0.3, 0.65, 0.8
"""The least score in a scan, in a close-up, in a turned image, and of a head without a face."""
TURNS = (0, 0.7, -0.7)
"""In radians. A face that is lost is looked for as if it had leant further."""


class Face(NamedTuple):
    x_px: float
    y_px: float
    side_px: float
    turn: float = 0

    def holds(self, other: "Face") -> bool:
        is_near = math.dist(self[:2], other[:2]) < 0.3 * self.side_px
        return is_near and 0.5 < other.side_px / self.side_px < 1.3


class FaceFinder:
    def __init__(self, detector: CenterFace, networks: Networks, smallest_px: float) -> None:
        self._detector, self._networks, self._smallest_px = detector, networks, smallest_px

    def in_clip(self, frames: Iterable[tuple[int, Pyramid]]) -> Iterator[list[Face]]:
        waiting: list[Pyramid] = []
        known: list[Face] = []
        scanned_ns = -math.inf
        for time_ns, image in frames:
            waiting.append(image)
            if abs(time_ns - scanned_ns) >= 0.9 * SCAN_EVERY_NS:
                yield from (found := self._up_to_a_scan(known, waiting))
                known, waiting, scanned_ns = found[-1], [], time_ns
        if waiting:
            yield from self._up_to_a_scan(known, waiting)

    def _up_to_a_scan(self, known: list[Face], images: Sequence[Pyramid]) -> list[list[Face]]:
        """Follows `known` forwards, scans the last image, and follows what is new backwards."""
        found = [known := self._follow(known, image, []) for image in images]
        found[-1] += (new := _distinct(self._scan(images[-1]), found[-1]))
        for image, faces in zip(images[-2::-1], found[-2::-1], strict=True):
            faces += (new := self._follow(new, image, faces))
        return found

    def _scan(self, image: Pyramid) -> Iterator[Face]:
        if image.is_blank:
            return
        longer_px, whole = max(image.size), next(image.tiles(1))
        zoom = min(max(SMALLEST_PX / self._smallest_px, UNSHRUNK_PX / longer_px), 1)
        for x, y, side in self._detector(image.shrunk(zoom), SCANNED) / zoom:
            yield Face(x, y, side)
        yield from self._in(image, whole, OVERVIEW_PX, SCANNED)  # a face that fills the image
        # MediaPipe's detectors are quick enough to try a camera on its side or upside down.
        for turn in np.arange(4) * math.pi / 2:
            for face in self._networks.faces(image, [whole._replace(turn=turn)], TURNED):
                yield Face(face.centre[0], face.centre[1], 1.2 * face.side_px, turn)
        for head in self._networks.heads(image, [whole], HEAD):
            yield Face(head.centre[0], head.centre[1], head.side_px)

    def _follow(self, faces: list[Face], image: Pyramid, known: list[Face]) -> list[Face]:
        return _distinct((seen for face in faces for seen in self._near(face, image)), known)

    def _near(self, face: Face, image: Pyramid) -> list[Face]:
        for turn in TURNS:
            crop = Crop(*face[:2], FACES_TO_A_CLOSE_UP * face.side_px, face.turn + turn)
            seen = self._in(image, crop, CLOSE_UP_PX, FOLLOWED)
            if alike := [each for each in seen if 0.6 < each.side_px / face.side_px < 1.6]:
                return [min(alike, key=lambda each: math.dist(each[:2], face[:2]))]
        return []

    def _in(self, image: Pyramid, crop: Crop, side: int, least: float) -> Iterator[Face]:
        for found in self._detector(image.pixels(crop, side), least) / side:
            x_px, y_px = crop.to_image(found[:2])
            yield Face(x_px, y_px, found[2] * crop.side_px, crop.turn)


def _distinct(faces: Iterable[Face], known: list[Face]) -> list[Face]:
    kept: list[Face] = []
    for face in faces:
        if not any(other.holds(face) for other in (*known, *kept)):
            kept.append(face)
    return kept
