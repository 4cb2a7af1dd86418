"""Draws rays, boxes, masks and labels on an image, in sizes that suit it."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from deixis.samples import Box, Ray
from deixis.samples.masks import Mask

__all__ = ["Pen"]

Point = tuple[float, float]
FARTHEST_PX = 1e7
"""Pillow overflows beyond this. A shape that reaches so far, or has NaN in it, is left out."""
OUTLINE, MASK_OPACITY = "#222222", 0.4


class Pen:
    """Draws on `image`. Coordinates are pixels of its original, which may have another size.

    A `weight` of 1 is a line that is plain to see at any size of image.
    """

    def __init__(self, image: Image.Image, original_px: tuple[int, int] | None = None) -> None:
        self.image, self._canvas = image, ImageDraw.Draw(image)
        width, height = original_px or image.size
        self._scale = image.width / width, image.height / height
        self._diagonal_px = math.hypot(width, height)
        self._width_px = max(math.hypot(*image.size) / 250, 1)
        self._font = ImageFont.load_default(max(5 * self._width_px, 10))
        self._tag_height_px = max(5 * self._width_px, 10) + 2 * self._width_px
        self._tags: list[Box] = []

    def line(self, points: Sequence[Point], colour: str, weight: float = 1) -> bool:
        """One point gives a dot. Like `ray` and `ring`, it returns whether it could draw."""
        if not _is_near(points):
            return False
        scaled = [self._scaled(point) for point in points]
        width_px = max(round(weight * self._width_px), 1)
        for ink, extra_px in ((OUTLINE, 2), (colour, 0)):  # an outline shows on any background
            if len(scaled) == 1:
                self._canvas.circle(scaled[0], 1.5 * width_px + extra_px, ink)
            else:
                self._canvas.line(scaled, ink, width_px + extra_px, "curve")
        return True

    def box(self, box: Box, colour: str, weight: float = 1) -> None:
        x1, y1, x2, y2 = box
        self.line([(x1, y1), (x2, y1), (x2, y2), (x1, y2), (x1, y1)], colour, weight)

    def ray(self, ray: Ray, colour: str, weight: float = 1, *, dashed: bool = False) -> bool:
        """From its start to beyond the image. If `dashed`, it is solid only up to its tip."""
        start, tip = complex(ray.x0, ray.y0), complex(ray.x1, ray.y1)
        if start == tip or not _is_near(_points(start, tip)):
            return False
        direction = (tip - start) / abs(tip - start)
        if not dashed:
            end = start + direction * (abs(start) + self._diagonal_px)
            return self.line(_points(start, end), colour, weight)
        self.line(_points(start, tip), colour, weight)
        dashes = 50
        step = direction * self._diagonal_px / dashes
        for n in range(dashes):
            self.line(_points(tip + (n + 0.5) * step, tip + (n + 1) * step), colour, 0.6 * weight)
        return self.line(_points(tip), colour, weight)

    def ring(self, centre: Point, colour: str) -> bool:
        """Marks a place without hiding it."""
        if not _is_near([centre]):
            return False
        width_px = max(round(0.7 * self._width_px), 1)
        self._canvas.circle(self._scaled(centre), 6 * width_px, None, colour, width_px)
        return True

    def mask(self, mask: Mask, colour: str) -> None:
        """Tints the object, and traces its edge."""
        inside = Image.fromarray(mask).convert("L").resize(self.image.size)
        self.image.paste(colour, inside.point(lambda level: round(level * MASK_OPACITY)))
        self.image.paste(colour, inside.filter(ImageFilter.FIND_EDGES))

    def tag(self, text: str, corner: Point, colour: str) -> None:
        """Stands on a box's top left corner, and moves to the right of tags that it would cover."""
        if not _is_near([corner]):
            return
        x_px, y_px = self._scaled(corner)
        width_px = self._font.getlength(text) + 2 * self._width_px
        x_px = max(min(x_px, self.image.width - width_px), 0)
        y_px = max(y_px - self._tag_height_px, 0)
        place = Box(x_px, y_px, x_px + width_px, y_px + self._tag_height_px)
        while covered := [other for other in self._tags if place.iou(other)]:
            place = place._replace(x1=covered[0].x2, x2=covered[0].x2 + width_px)
        self._tags.append(place)
        self._write(text, place, colour)

    def captions(self, lines: Sequence[tuple[str, str]]) -> None:
        """Each line's text and colour, in the bottom left corner. A long one is cut short."""
        room = max(int(self.image.width / self._font.getlength("n")), 10)
        for row, (text, colour) in enumerate(reversed(lines)):
            text = " ".join(text.split())
            shown = text if len(text) <= room else f"{text[: room - 3]}..."
            bottom_px = self.image.height - row * self._tag_height_px
            width_px = self._font.getlength(shown) + 2 * self._width_px
            self._write(shown, Box(0, bottom_px - self._tag_height_px, width_px, bottom_px), colour)

    def _write(self, text: str, place: Box, colour: str) -> None:
        self._canvas.rectangle(place, colour)
        middle = place.x1 + self._width_px, (place.y1 + place.y2) / 2
        self._canvas.text(middle, text, "black", self._font, "lm")

    def _scaled(self, point: Point) -> Point:
        return point[0] * self._scale[0], point[1] * self._scale[1]


def _points(*points: complex) -> list[Point]:
    return [(each.real, each.imag) for each in points]


def _is_near(points: Sequence[Point]) -> bool:
    return all(abs(value) < FARTHEST_PX for point in points for value in point)
