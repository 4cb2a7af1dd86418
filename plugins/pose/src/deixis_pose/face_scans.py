"""Finds the faces in one frame, whichever way up the camera was mounted.

CenterFace misses most faces that lie on their side or upside down, but nearly all give it a faint
score. So a frame is scanned one way up, and a close look at its best finds tells when to turn it.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from deixis.samples import Box
from deixis_pose.centerface import CenterFace
from deixis_pose.crops import Crop, Pyramid

SMALLEST_PX = 14
"""CenterFace finds faces from this size on, so a large image is shrunk until the smallest are."""
UNSHRUNK_PX, OVERVIEW_PX, CLOSE_UP_PX = 640, 224, 96
FAINT, FOUND, LIKELY, CLEAR = 0.05, 0.3, 0.5, 0.7
"""CenterFace's scores. What is `FOUND` is blurred."""
GLANCES = 3
"""So many faint finds of a scan are looked at in the other quarter turns."""
SMALL_REGION, LARGE_REGION = 0.12, 0.25
"""Shares of the frame. A small region is quick to scan in every turn, and a large one may hold a
face that only an overview shows."""
QUARTERS = range(4)
QUARTER = math.pi / 2


class Face(NamedTuple):
    x_px: float
    y_px: float
    side_px: float
    turn: float
    """Clockwise, in radians."""
    score: float
    step_px: tuple[float, float] = (0, 0)
    """How far it has moved since the frame before, in the direction that it is followed in."""

    @property
    def box(self) -> Box:
        x, y, half = float(self.x_px), float(self.y_px), float(self.side_px) / 2
        return Box(x - half, y - half, x + half, y + half)

    def after(self, earlier: "Face") -> Self:
        return self._replace(step_px=(self.x_px - earlier.x_px, self.y_px - earlier.y_px))

    def may_become(self, other: "Face") -> bool:
        is_near = math.dist(self[:2], other[:2]) < 1.5 * self.side_px
        return is_near and 0.6 < other.side_px / self.side_px < 1.6

    def holds(self, other: "Face") -> bool:
        is_near = math.dist(self[:2], other[:2]) < 0.3 * self.side_px
        return is_near and 0.5 < other.side_px / self.side_px < 1.3


class Scanner:
    """Scans the frames of one clip, and remembers which way is up in them."""

    def __init__(self, detector: CenterFace, smallest_px: float) -> None:
        self._detector, self._smallest_px = detector, smallest_px
        self._up = 0
        """In quarter turns, clockwise."""
        self._is_first, self._has_seen_a_clear_face = True, False

    def scan(self, frame: Image.Image, region: Box, known: list[Face]) -> list[Face]:
        """The faces in a region. Some may be given twice, or be among the `known` ones."""
        up = self._up
        scans = {up: self._scan_turned(frame, region, up)}
        for quarter in self._other_quarters(frame, region, scans[up], known):
            scans[quarter] = self._scan_turned(frame, region, quarter)
        self._is_first = False
        found = {way: [f for f in faces if f.score >= FOUND] for way, faces in scans.items()}
        best = max(found, key=lambda way: sum(face.score**3 for face in found[way]))
        if any(face.score >= CLEAR for face in found[best]):
            self._up, self._has_seen_a_clear_face = best, True
        # Someone may lie down before an upright camera.
        clear = [face for faces in found.values() for face in faces if face.score >= CLEAR]
        return [*found[best], *found[up], *clear]

    def close_up(self, frame: Image.Image, face: Face) -> list[Face]:
        """The faces at and around this one, turned as it is."""
        return self._in_crop(
            frame, Crop(*face[:2], 3 * face.side_px, face.turn), CLOSE_UP_PX, FOUND
        )

    def _other_quarters(
        self, frame: Image.Image, region: Box, finds: list[Face], known: list[Face]
    ) -> set[int]:
        """The turns that are worth a scan too."""
        others = {*QUARTERS} - {self._up}
        finds = sorted(finds, key=lambda face: -face.score)
        clear = [face for face in finds if face.score >= CLEAR]
        if any(each.holds(face) for each in known for face in clear):
            return set()  # it had its glances when it was new
        is_cheap = self._is_first or region.area < SMALL_REGION * math.prod(frame.size)
        if is_cheap and not (clear or self._has_seen_a_clear_face):
            return others
        quarters = set()
        for face in finds[:GLANCES]:
            least = max(LIKELY, face.score - 0.05)
            quarters |= {way for way in others if self._glance(frame, face, way) >= least}
        return others if self._is_first and quarters else quarters

    def _glance(self, frame: Image.Image, face: Face, quarter: int) -> float:
        seen = self.close_up(frame, face._replace(turn=quarter * QUARTER))
        return max((each.score for each in seen), default=0)

    def _scan_turned(self, frame: Image.Image, region: Box, quarter: int) -> list[Face]:
        width, height = frame.size
        zoom = min(max(SMALLEST_PX / self._smallest_px, UNSHRUNK_PX / max(frame.size)), 1)
        x1, y1, x2, y2 = region
        size = math.ceil((x2 - x1) * zoom), math.ceil((y2 - y1) * zoom)
        shrunk = frame.resize(size, Image.Resampling.BILINEAR, region)
        pixels = np.rot90(np.asarray(shrunk), quarter)
        middle = np.array(pixels.shape[1::-1]) / 2
        one_pixel = Crop((x1 + x2) / 2, (y1 + y2) / 2, 1 / zoom, quarter * QUARTER)
        faces = []
        for found in self._detector(pixels, FAINT):
            x_px, y_px = one_pixel.to_image(found[:2] - middle + 0.5)
            faces.append(Face(x_px, y_px, found[2] / zoom, one_pixel.turn, found[3]))
        if region.area < LARGE_REGION * width * height:
            return faces
        whole = Crop(width / 2, height / 2, max(width, height), one_pixel.turn)
        return faces + self._in_crop(frame, whole, OVERVIEW_PX, FAINT)

    def _in_crop(self, frame: Image.Image, crop: Crop, side: int, least: float) -> list[Face]:
        # Cut out first, so that a close-up doesn't shrink the whole frame.
        reach_px = np.abs(crop.axes).sum(0) / 2 + 1
        corners = np.clip([crop.centre - reach_px, crop.centre + reach_px], 0, frame.size)
        x1, y1, x2, y2 = corners.astype(int).ravel().tolist()
        if x1 == x2 or y1 == y2:
            return []
        around = Pyramid(frame.crop((x1, y1, x2, y2)))
        pixels = around.pixels(crop._replace(x_px=crop.x_px - x1, y_px=crop.y_px - y1), side)
        faces = []
        for found in self._detector(pixels, least):
            x_px, y_px = crop.to_image(found[:2] / side)
            faces.append(Face(x_px, y_px, found[2] / side * crop.side_px, crop.turn, found[3]))
        return faces
