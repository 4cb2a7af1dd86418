"""Draws an answer on its image: the rays, the answer, its alternatives and the decision."""

from dataclasses import dataclass, replace
from typing import Self

from PIL import Image

from deixis.contracts.task import Task
from deixis.inference.wording import verdict
from deixis.predictions import Alternative, Prediction
from deixis.samples import Sample
from deixis.samples.pen import Pen
from deixis.samples.pictures import open_image

# Okabe and Ito's colours, which people with any kind of colour vision tell apart.
DECISIONS = {"act": "#009e73", "ask": "#e69f00", "absent": "#d55e00", "none": "#cc79a7"}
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
        pen = Pen(open_image(self.sample.image).copy())
        if gaze_px := self.sample.cues.gaze_px:
            pen.line([gaze_px], CUE, 2)
        draw_objects(pen, prediction, self.task)
        draw_words(pen, prediction, self.sample.text)
        return pen.image


def draw_objects(pen: Pen, prediction: Prediction, task: Task) -> None:
    """The rays, and each reference with its alternatives."""
    for answer in prediction.references or [prediction]:
        colour = _colour(answer)
        if answer.mask is not None:
            pen.mask(answer.mask, colour)
        for ray in answer.rays:
            if ray.source == "head":  # only a stub, as it says little
                pen.line([(ray.x0, ray.y0), (ray.x1, ray.y1)], CUE, 0.3)
            else:
                pen.ray(ray, CUE, 0.8, dashed=True)
        for other in reversed(answer.alternatives):
            if other.score >= FAINTEST:
                _draw_shape(pen, other, task, ALTERNATIVE, 0.5)
        _draw_shape(pen, answer, task, colour, 1)
        if answer.point_px:
            pen.ring(answer.point_px, colour)


def draw_words(pen: Pen, prediction: Prediction, text: str) -> None:
    pen.captions([(f'"{text}"', "white"), (verdict(prediction), _colour(prediction))])


def _colour(prediction: Prediction) -> str:
    return DECISIONS[prediction.decision or "ask"]


def _draw_shape(
    pen: Pen, answer: Prediction | Alternative, task: Task, colour: str, weight: float
) -> None:
    given = task.answer(answer)
    lines = [] if given is None else task.draw(given)
    for line in lines:
        pen.line(line, colour, weight)
    if lines and answer.score is not None:
        xs, ys = zip(*lines[0], strict=True)
        pen.tag(f"{answer.score:.2f}", (min(xs), min(ys)), colour)
