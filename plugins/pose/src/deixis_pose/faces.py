"""Finds every face in a clip, so that exports can blur it. A miss costs more than a false find.

Scanning a whole frame is too slow for every frame. So a few frames a second are scanned, mostly
just where the picture has changed. In those between, each face is followed from both sides.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np
from PIL.Image import Image

from deixis.samples import Box
from deixis_pose import PoseOptions, weights
from deixis_pose.centerface import CenterFace
from deixis_pose.changes import Cells
from deixis_pose.crops import Pyramid
from deixis_pose.face_scans import Face, Scanner

SCAN_EVERY_NS, SCAN_ALL_EVERY_NS = 200_000_000, 4_000_000_000
AROUND_CHANGE = 0.04
"""What is scanned on each side of a change, as a share of the frame's longer side."""
LEANS = (0, 0.7, -0.7)
"""In radians: of the looks for a face that is being followed."""


class FaceFinder:
    method = "CenterFace, in whichever quarter turn the faces are upright"

    def __init__(self, detector: CenterFace, smallest_px: float) -> None:
        self._detector, self._smallest_px = detector, smallest_px

    def in_clip(self, frames: Iterable[tuple[int, Image]]) -> Iterator[list[Box]]:
        clip = _Clip(Scanner(self._detector, self._smallest_px))
        waiting: list[Image] = []
        scanned_ns = -math.inf
        for time_ns, image in frames:
            waiting.append(image)
            if abs(time_ns - scanned_ns) >= 0.9 * SCAN_EVERY_NS:
                yield from clip.up_to_a_scan(waiting, time_ns)
                waiting, scanned_ns = [], time_ns
        if waiting:
            yield from clip.up_to_a_scan(waiting, time_ns)


@cache
def face_finder(options: PoseOptions) -> FaceFinder:
    """Raises `InputError` without CenterFace's weights."""
    detector = CenterFace(weights.locate_centerface(options))
    return FaceFinder(detector, options.smallest_face_px)


class _Clip:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._known: list[Face] = []
        self._scanned: list[Cells] = []
        """The last frame that was scanned whole, and the last that was scanned at all."""
        self._scanned_all_ns = -math.inf
        self._lost: list[Face] = []
        """Since that whole scan, and not found again."""

    def up_to_a_scan(self, frames: Sequence[Image], time_ns: int) -> list[list[Box]]:
        """Follows known faces forwards, scans the last frame, and follows new ones backwards."""
        found, followed = [], self._known
        for frame in frames:
            followed = self._follow(followed, frame, [])
            found.append(followed)
        if len(followed) < len(self._known):
            self._lost += _distinct(self._known, followed)
            self._scanned = self._scanned[-1:]  # the whole scan shows a face that nobody follows
        region = self._region_to_scan(frames[-1], time_ns)
        scanned = self._scanner.scan(frames[-1], region, followed) if region else []
        new = _distinct(scanned, followed)
        self._known = found[-1] = [*followed, *new]
        self._lost = _distinct(self._lost, self._known)
        for frame, faces in zip(frames[-2::-1], found[-2::-1], strict=True):
            new = self._follow(new, frame, faces)
            faces += new
        return [[face.box for face in faces] for faces in found]

    def _region_to_scan(self, frame: Image, time_ns: int) -> Box | None:
        """A face that isn't followed is where one was lost, or where the picture has changed, and
        not just back to what the last whole scan saw."""
        if Pyramid(frame).is_blank:
            return None
        cells = Cells(frame)
        if abs(time_ns - self._scanned_all_ns) >= 0.9 * SCAN_ALL_EVERY_NS:
            self._scanned, self._scanned_all_ns, self._lost = [cells, cells], time_ns, []
            return Box(0, 0, *frame.size)
        changes = cells.changes_since(*self._scanned)
        self._scanned[-1] = cells
        corners = np.reshape([*changes.boxes, *(face.box for face in self._lost)], (-1, 2))
        if not len(corners):
            return None
        margin_px = round(AROUND_CHANGE * max(frame.size))
        around = [corners.min(axis=0) - margin_px, corners.max(axis=0) + margin_px]
        return Box(*np.clip(around, 0, frame.size).round().ravel().tolist())

    def _follow(self, faces: list[Face], frame: Image, known: list[Face]) -> list[Face]:
        return _distinct(filter(None, (self._next(face, frame) for face in faces)), known)

    def _next(self, face: Face, frame: Image) -> Face | None:
        """Looks as far on again as the face last moved, and then where it was."""
        places = [face]
        if math.hypot(*face.step_px) > face.side_px / 4:
            x_px, y_px = np.add(face[:2], face.step_px)
            places.insert(0, face._replace(x_px=x_px, y_px=y_px))
        for place in places:
            for lean in LEANS:
                seen = self._scanner.close_up(frame, place._replace(turn=place.turn + lean))
                if alike := [each for each in seen if place.may_become(each)]:
                    return min(alike, key=lambda each: math.dist(each[:2], place[:2])).after(face)
        return None


def _distinct(faces: Iterable[Face], known: list[Face]) -> list[Face]:
    kept: list[Face] = []
    for face in faces:
        if not any(other.holds(face) for other in (*known, *kept)):
            kept.append(face)
    return kept
