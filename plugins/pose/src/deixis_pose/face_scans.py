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


class Frame(Pyramid):
    def __init__(self, image: Image.Image) -> None:
        super().__init__(image)
        self.image = image


class Scanner:
    """Scans the frames of one clip, and remembers which way is up in them."""

    def __init__(self, detector: CenterFace, smallest_px: float) -> None:
        self._detector, self._smallest_px = detector, smallest_px
        self._up: int | None = None
        """In quarter turns, clockwise."""

    def scan(self, frame: Frame, region: Box) -> list[Face]:
        """The faces in a region, and any that is large enough to show in the whole frame."""
        up = self._up or 0
        scans = {up: self._scan_turned(frame, region, up)}
        for quarter in self._other_quarters(frame, scans[up], up):
            scans[quarter] = self._scan_turned(frame, region, quarter)
        found = {way: [f for f in faces if f.score >= FOUND] for way, faces in scans.items()}
        best = max(found, key=lambda way: sum(face.score**3 for face in found[way]))
        self._up = best if any(face.score >= CLEAR for face in found[best]) else up
        # Someone may lie down before an upright camera.
        clear = [face for faces in found.values() for face in faces if face.score >= CLEAR]
        return [*found[best], *found[up], *clear]

    def close_up(self, frame: Frame, face: Face) -> list[Face]:
        """The faces at and around this one, turned as it is."""
        return self._in_crop(
            frame, Crop(*face[:2], 3 * face.side_px, face.turn), CLOSE_UP_PX, FOUND
        )

    def _other_quarters(self, frame: Frame, finds: list[Face], up: int) -> set[int]:
        """The turns that are worth a scan too. In a clip's first frame, any doubt makes it all."""
        finds = sorted(finds, key=lambda face: -face.score)
        has_clear_face = bool(finds) and finds[0].score >= CLEAR
        is_first, others = self._up is None, {*QUARTERS} - {up}
        if is_first and not has_clear_face:
            return others
        quarters = set()
        for face in finds[: 1 if has_clear_face and not is_first else GLANCES]:
            least = max(LIKELY, face.score - 0.05)
            quarters |= {way for way in others if self._glance(frame, face, way) >= least}
        return others if is_first and quarters else quarters

    def _glance(self, frame: Frame, face: Face, quarter: int) -> float:
        seen = self.close_up(frame, face._replace(turn=quarter * QUARTER))
        return max((each.score for each in seen), default=0)

    def _scan_turned(self, frame: Frame, region: Box, quarter: int) -> list[Face]:
        width, height = frame.size
        zoom = min(max(SMALLEST_PX / self._smallest_px, UNSHRUNK_PX / max(frame.size)), 1)
        x1, y1, x2, y2 = region
        size = math.ceil((x2 - x1) * zoom), math.ceil((y2 - y1) * zoom)
        shrunk = frame.image.resize(size, Image.Resampling.BILINEAR, region)
        pixels = np.rot90(np.asarray(shrunk), quarter)
        middle = np.array(pixels.shape[1::-1]) / 2
        one_pixel = Crop((x1 + x2) / 2, (y1 + y2) / 2, 1 / zoom, quarter * QUARTER)
        faces = []
        for found in self._detector(pixels, FAINT):
            x_px, y_px = one_pixel.to_image(found[:2] - middle + 0.5)
            faces.append(Face(x_px, y_px, found[2] / zoom, one_pixel.turn, found[3]))
        whole = Crop(width / 2, height / 2, max(width, height), one_pixel.turn)
        return faces + self._in_crop(frame, whole, OVERVIEW_PX, FAINT)

    def _in_crop(self, frame: Frame, crop: Crop, side: int, least: float) -> list[Face]:
        faces = []
        for found in self._detector(frame.pixels(crop, side), least):
            x_px, y_px = crop.to_image(found[:2] / side)
            faces.append(Face(x_px, y_px, found[2] / side * crop.side_px, crop.turn, found[3]))
        return faces
