"""Finds every face, so that exports can blur it. A miss costs far more here than a false find.

Scanning a whole frame is too slow for every frame of a clip. So a few frames a second are scanned,
and in those between, each face is followed from the scans on both sides.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from deixis_pose.centerface import CenterFace
from deixis_pose.crops import Crop, Pyramid
from deixis_pose.networks import Detection, Networks

SCAN_EVERY_NS = 200_000_000
SMALLEST_PX = 14
"""CenterFace finds faces from this size on, so a large image is shrunk until the smallest are."""
UNSHRUNK_PX, OVERVIEW_PX, CLOSE_UP_PX = 640, 224, 96
CENTERFACE_SCORE = 0.3
FACES_TO_A_TILE, TILE_STEP = 10, 2.5
"""How many of the smallest faces fit across the smallest tile, and how much larger the next is."""
GLIMPSED, FAINT, FOLLOWED, LIKELY, SURE, HEAD = 0.1, 0.2, 0.35, 0.45, 0.7, 0.8
"""MediaPipe's scores. What is less than `SURE` in a tile must be `LIKELY` from close by."""
SPECK, SMALL = 0.7, 4
"""In smallest faces across. A doubtful speck is dropped."""
SMALL_MEAN_SCORE = 0.18
"""Of a small face in its tile and from close by. It is low, as a small false find hides little."""
LEANS, TURNS = (0, -0.5, 0.5), (0, 0.7, -0.7)
"""In radians: of the looks at a small face, and of those for one that may have leant further."""


class Face(NamedTuple):
    x_px: float
    y_px: float
    side_px: float
    turn: float = 0
    score: float = 1
    step_px: tuple[float, float] = (0, 0)
    """How far it has moved since the frame before, in the direction that it is followed in."""

    @classmethod
    def of(cls, found: Detection, turn: float = 0) -> Self:
        """MediaPipe's box leaves out the forehead."""
        return cls(found.centre[0], found.centre[1], 1.2 * found.side_px, turn, found.score)

    def after(self, earlier: "Face") -> Self:
        return self._replace(step_px=(self.x_px - earlier.x_px, self.y_px - earlier.y_px))

    def places(self) -> Iterator[Self]:
        """Where to look in the next frame: as far on again, and then where it is."""
        if math.hypot(*self.step_px) > self.side_px / 4:
            yield self._replace(x_px=self.x_px + self.step_px[0], y_px=self.y_px + self.step_px[1])
        yield self

    def may_become(self, other: "Face") -> bool:
        is_near = math.dist(self[:2], other[:2]) < 1.5 * self.side_px
        return is_near and 0.6 < other.side_px / self.side_px < 1.6

    def is_same(self, other: "Face") -> bool:
        is_near = math.dist(self[:2], other[:2]) < 0.5 * self.side_px
        return is_near and 0.5 < other.side_px / self.side_px < 2

    def holds(self, other: "Face") -> bool:
        is_near = math.dist(self[:2], other[:2]) < 0.3 * self.side_px
        return is_near and 0.5 < other.side_px / self.side_px < 1.3


class FaceFinder:
    method = "MediaPipe's face and head detectors alone, which miss more faces than CenterFace"

    def __init__(self, networks: Networks, smallest_px: float) -> None:
        self._networks, self._smallest_px = networks, smallest_px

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

    def _follow(self, faces: list[Face], image: Pyramid, known: list[Face]) -> list[Face]:
        return _distinct(filter(None, (self._next(face, image) for face in faces)), known)

    def _next(self, face: Face, image: Pyramid) -> Face | None:
        found = (seen for place in face.places() for seen in self._near(place, image))
        return next((seen.after(face) for seen in found), None)

    def _scan(self, image: Pyramid) -> list[Face]:
        if image.is_blank:
            return []
        networks, whole, faces = self._networks, next(image.tiles(1)), [*self._upright(image)]
        for turn in np.arange(4) * math.pi / 2:  # a camera may lie on its side
            turned = networks.faces(image, [whole._replace(turn=turn)], SURE)
            faces += (Face.of(each, turn) for each in turned)
        # A head's box is loose, so it serves only where no face is found.
        for head in networks.heads(image, [whole], HEAD):
            inside = (face for face in faces if head.is_at(np.array(face[:2])))
            if not any(face.side_px > head.side_px / 4 for face in inside):
                faces.append(Face(head.centre[0], head.centre[1], head.side_px))
        return faces

    def _upright(self, image: Pyramid) -> Iterator[Face]:
        """MediaPipe's detector sees 192 pixels across, so it goes through ever smaller tiles."""
        least = min(FACES_TO_A_TILE * self._smallest_px / max(image.size), 1)
        shares = np.geomspace(1, least, math.ceil(-math.log(least, TILE_STEP)) + 1)
        tiles = (tile for share in (1.5, *shares) for tile in image.tiles(share))
        # One by one, as a large false find would swallow small faces.
        found = [Face.of(e) for tile in tiles for e in self._networks.faces(image, [tile], FAINT)]
        for face in _distinct(sorted(found, key=lambda each: -each.score), []):
            yield from [face] if face.score >= SURE else self._confirmed(face, image)

    def _confirmed(self, face: Face, image: Pyramid) -> list[Face]:
        """A small face that is bowed or in profile scores well only at some turns."""
        if face.side_px < SPECK * self._smallest_px:
            return []
        if not self._is_small(face):
            return [*filter(face.is_same, self._from_close_by(face, image, LIKELY))]
        looks = [face]
        for lean in LEANS:
            seen = self._from_close_by(face._replace(turn=lean), image, GLIMPSED)
            looks += [*filter(face.is_same, seen)][:1]
        if sum(each.score for each in looks) / (1 + len(LEANS)) < SMALL_MEAN_SCORE:
            return []
        return [max(filter(self._is_small, looks), key=lambda each: each.score)]

    def _is_small(self, face: Face) -> bool:
        return face.side_px < SMALL * self._smallest_px

    def _near(self, face: Face, image: Pyramid) -> list[Face]:
        """A doubtful find may be an ear or a chin, so the other turns are tried too."""
        found = []
        for turn in TURNS:
            seen = self._close_up(face._replace(turn=face.turn + turn), image)
            if alike := [each for each in seen if face.may_become(each)]:
                clear = [each for each in alike if each.score >= SURE] or alike
                found.append(min(clear, key=lambda each: math.dist(each[:2], face[:2])))
                if found[-1].score >= SURE:
                    break
        return sorted(found, key=lambda each: each.score)[-1:]

    def _close_up(self, face: Face, image: Pyramid) -> Iterator[Face]:
        return self._from_close_by(face, image, FOLLOWED)

    def _from_close_by(self, face: Face, image: Pyramid, least: float) -> Iterator[Face]:
        """The detector rejects a small face that is magnified too much."""
        crop = Crop(*face[:2], (6 if self._is_small(face) else 4) * face.side_px, face.turn)
        return (Face.of(each, face.turn) for each in self._networks.faces(image, [crop], least))


class CenterFaceFinder(FaceFinder):
    """It misses far fewer faces, and is quicker."""

    method = "CenterFace, and MediaPipe's face and head detectors"

    def __init__(self, networks: Networks, smallest_px: float, detector: CenterFace) -> None:
        super().__init__(networks, smallest_px)
        self._detector = detector

    def _upright(self, image: Pyramid) -> Iterator[Face]:
        zoom = min(max(SMALLEST_PX / self._smallest_px, UNSHRUNK_PX / max(image.size)), 1)
        for x, y, side in self._detector(image.shrunk(zoom), CENTERFACE_SCORE) / zoom:
            yield Face(x, y, side)
        yield from self._in(image, next(image.tiles(1)), OVERVIEW_PX)  # one that fills the image

    def _close_up(self, face: Face, image: Pyramid) -> Iterator[Face]:
        return self._in(image, Crop(*face[:2], 3 * face.side_px, face.turn), CLOSE_UP_PX)

    def _in(self, image: Pyramid, crop: Crop, side: int) -> Iterator[Face]:
        for found in self._detector(image.pixels(crop, side), CENTERFACE_SCORE) / side:
            x_px, y_px = crop.to_image(found[:2])
            yield Face(x_px, y_px, found[2] * crop.side_px, crop.turn)


def _distinct(faces: Iterable[Face], known: list[Face]) -> list[Face]:
    kept: list[Face] = []
    for face in faces:
        if not any(other.holds(face) for other in (*known, *kept)):
            kept.append(face)
    return kept
