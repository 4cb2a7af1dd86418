"""Draws an answer on its image: the rays, the answer, its alternatives and the decision."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from PIL import Image, ImageDraw, ImageFont

from deixis.contracts.task import Line, Task
from deixis.predictions import Alternative, Prediction
from deixis.samples import Ray, Sample
from deixis.samples.pictures import open_image

# Okabe and Ito's colours, which people with any kind of colour vision tell apart.
DECISIONS = {"act": "#009e73", "ask": "#e69f00", "absent": "#d55e00"}
ALTERNATIVE, CUE = "#dddddd", "#56b4e9"
FAINTEST = 0.03
"""An alternative with a lower score is left out."""


@dataclass(frozen=True)
class Drawing:
    """Kept with a prediction, to be called if it is ever shown."""

    sample: Sample
    task: Task

    @classmethod
    def of(cls, sample: Sample, task: Task) -> Self | None:
        """It holds on to the pixels, but not to their features or to a depth image."""
        if sample.image is None:
            return None
        image = replace(sample.image, encoded=None)
        return cls(replace(sample, image=image, context=(), locate=None), task)

    def __call__(self, prediction: Prediction) -> Image.Image:
        assert self.sample.image is not None
        pen = _Pen(open_image(self.sample.image).copy())
        for ray in prediction.rays:
            pen.ray(ray)
        if gaze_px := self.sample.cues.gaze_px:
            pen.line([gaze_px], CUE, 2)
        for other in reversed(prediction.alternatives):
            if other.score >= FAINTEST:
                self._answer(pen, other, ALTERNATIVE, 0.5)
        colour = DECISIONS[prediction.decision or "ask"]
        self._answer(pen, prediction, colour, 1)
        verdict = ": ".join(filter(None, (prediction.decision, prediction.question)))
        pen.captions([(f'"{self.sample.text}"', "white"), (verdict, colour)])
        return pen.image

    def _answer(
        self, pen: "_Pen", answer: Prediction | Alternative, colour: str, weight: float
    ) -> None:
        given = self.task.answer(answer)
        lines = [] if given is None else self.task.draw(given)
        for line in lines:
            pen.line(line, colour, weight)
        if lines and answer.score is not None:
            xs, ys = zip(*lines[0], strict=True)
            pen.tag(f"{answer.score:.2f}", min(xs), min(ys) - pen.tag_height_px, colour)


class _Pen:
    """Draws in sizes that suit the image."""

    def __init__(self, image: Image.Image) -> None:
        self.image, self.canvas = image, ImageDraw.Draw(image)
        self.width_px = max(math.hypot(*image.size) / 250, 1)
        self.font = ImageFont.load_default(max(5 * self.width_px, 10))
        self.tag_height_px = max(5 * self.width_px, 10) + 2 * self.width_px

    def line(self, points: Line, colour: str, weight: float) -> None:
        width_px = max(round(weight * self.width_px), 1)
        if not all(abs(value) < 1e7 for point in points for value in point):
            return
        for ink, extra_px in (("#222222", 2), (colour, 0)):  # an outline shows on any background
            if len(points) == 1:
                self.canvas.circle(points[0], 1.5 * width_px + extra_px, ink)
            else:
                self.canvas.line(points, ink, width_px + extra_px, "curve")

    def ray(self, ray: Ray) -> None:
        """Solid as far as it was measured, and dashed from there on. The head's is only a stub."""
        start, tip = complex(ray.x0, ray.y0), complex(ray.x1, ray.y1)
        self.line(_points([start, tip]), CUE, 0.3 if ray.source == "head" else 0.8)
        if ray.source != "head":
            step = (tip - start) / abs(tip - start) * 5 * self.width_px
            for n in range(math.ceil(math.hypot(*self.image.size) / abs(step))):
                self.line(_points([tip + (n + 0.5) * step, tip + (n + 1) * step]), CUE, 0.5)
            self.line(_points([tip]), CUE, 0.8)

    def tag(self, text: str, x_px: float, y_px: float, colour: str) -> None:
        width_px = self.font.getlength(text) + 2 * self.width_px
        x_px, y_px = max(min(x_px, self.image.width - width_px), 0), max(y_px, 0)
        self.canvas.rectangle((x_px, y_px, x_px + width_px, y_px + self.tag_height_px), colour)
        middle = x_px + self.width_px, y_px + self.tag_height_px / 2
        self.canvas.text(middle, text, "black", self.font, "lm")

    def captions(self, texts: Sequence[tuple[str, str]]) -> None:
        """In the bottom left corner."""
        room = max(int(self.image.width / self.font.getlength("n")), 10)
        for row, (text, colour) in enumerate(reversed(texts), 1):
            y_px = self.image.height - row * self.tag_height_px
            self.tag(textwrap.shorten(text, room, placeholder="..."), 0, y_px, colour)


def _points(points: Sequence[complex]) -> Line:
    return [(each.real, each.imag) for each in points]
