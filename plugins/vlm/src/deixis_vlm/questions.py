"""What the model is shown and asked: the image with cues and candidates on it, and the prompt."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Self

from PIL import Image, ImageDraw, ImageFont

from deixis.samples import Box, Cues, Sample
from deixis.samples.pictures import open_image
from deixis_vlm.families import Family
from deixis_vlm.options import VlmOptions

POINTING = "The red line runs along their pointing gesture, so the object is on or near it."
HEAD = "The blue line shows which way their head is turned."
GAZE = "The green ring marks where they are looking."
SPEAKERS_VIEW = "They say left and right from their own point of view."
NUMBERED = (
    "The candidates have boxes, numbered 1 to {count} on tags of the same colour. "
    "Give only its number."
)
NONE = "If there is no such object, answer none."
COLOURS = ("yellow", "magenta", "cyan", "orange", "white", "mediumpurple", "pink", "tan")
"""Of the candidates, whose boxes often share a corner. None is a cue's."""


@dataclass(frozen=True)
class Prompt:
    image: Image.Image
    turns: tuple[str, ...]
    """The user's and the model's texts in turn. The image goes with the first."""
    request: str
    """The part of the prompt that says how to answer."""

    @classmethod
    def about(cls, sample: Sample, candidates: Sequence[Box], options: VlmOptions) -> Self:
        assert sample.image is not None
        family, original = options.convention, open_image(sample.image)
        image = original.resize(_size_px(original.size, options.max_pixels, family))
        image.info = {}  # a file's comments would travel with the pixels
        # A model would take `<image>` or `<|im_end|>` in the words for its own markup.
        text = re.sub(r"<(?=\S)", "< ", " ".join(sample.text.split()))
        if not family.chats:
            return cls(image, (f"{family.request} {text}",), family.request)

        pen = _Pen(image, image.width / original.width, image.height / original.height)
        said = pen.cues(sample.cues) if options.cues else []
        said += [SPEAKERS_VIEW] * (sample.perspective == "speaker")
        pen.candidates(candidates)
        request = NUMBERED if candidates else family.request
        facts = {"count": len(candidates), "width": image.width, "height": image.height}
        for name, value in facts.items():
            request = request.replace(f"{{{name}}}", str(value))
        prompt = " ".join([options.prompt.replace("{text}", text), *said, request, NONE])
        return cls(image, (prompt,), request)

    def repeated(self, reply: str, fault: str) -> Self:
        """Replies aren't sampled, so the same prompt would only get the same one."""
        reminder = f"That can't be used: {fault}. {self.request}"
        return replace(self, turns=(*self.turns, reply or "...", reminder))

    def messages(self, image_part: dict[str, object]) -> list[dict[str, object]]:
        """As chat messages, whose form for an image differs between servers and transformers."""
        return [
            {
                "role": "assistant" if index % 2 else "user",
                "content": [*[image_part] * (index == 0), {"type": "text", "text": text}],
            }
            for index, text in enumerate(self.turns)
        ]


def _size_px(size_px: tuple[int, int], max_pixels: int, family: Family) -> tuple[int, int]:
    shrink, step = min(math.sqrt(max_pixels / math.prod(size_px)), 1), family.step_px
    width, height = (step * max(int(side * shrink / step), 2) for side in size_px)
    return width, height


class _Pen:
    """Takes pixels of the original, and draws on the scaled image."""

    def __init__(self, image: Image.Image, scale_x: float, scale_y: float) -> None:
        self.canvas, self.scale = ImageDraw.Draw(image), (scale_x, scale_y)
        self.diagonal_px = math.hypot(*image.size)
        self.width_px = max(round(self.diagonal_px / 350), 1)

    def cues(self, cues: Cues) -> list[str]:
        """Draws those that are usable, and gives a sentence on each."""
        said, rays = [], [ray for ray in cues.rays if self._is_near(*ray[:4])]
        rays = [ray for ray in rays if ray[:2] != ray[2:4]]
        for is_head, colour, sentence in ((False, "red", POINTING), (True, "blue", HEAD)):
            if ray := next((it for it in rays if (it.source == "head") == is_head), None):
                start, through = self._point(ray.x0, ray.y0), self._point(ray.x1, ray.y1)
                reach_px = abs(start) + self.diagonal_px
                end = start + (through - start) / abs(through - start) * reach_px
                self.canvas.line(
                    (start.real, start.imag, end.real, end.imag), colour, self.width_px
                )
                said.append(sentence)
        if cues.gaze_px and self._is_near(*cues.gaze_px):
            gaze = self._point(*cues.gaze_px)
            self.canvas.circle(
                (gaze.real, gaze.imag), 6 * self.width_px, None, "lime", self.width_px
            )
            said.append(GAZE)
        return said

    def candidates(self, boxes: Sequence[Box]) -> None:
        """Numbers go on last, above their boxes, and move aside if they would cover each other."""
        scaled = [*zip((box.scaled(*self.scale) for box in boxes), cycle(COLOURS))]
        for box, colour in scaled:
            self.canvas.rectangle(box, None, colour, self.width_px)
        side_px, tags = max(10 * self.width_px, 14), list[Box]()
        for number, (box, colour) in enumerate(scaled, 1):
            x, y = max(box.x1, 0), max(box.y1 - side_px, 0)
            while any(Box(x, y, x + side_px, y + side_px).iou(other) for other in tags):
                x += side_px
            tags.append(Box(x, y, x + side_px, y + side_px))
            self.canvas.rectangle(tags[-1], colour, "black")
            font = ImageFont.load_default(0.9 * side_px)
            self.canvas.text((x + side_px / 2, y + side_px / 2), str(number), "black", font, "mm")

    def _point(self, x_px: float, y_px: float) -> complex:
        return complex(x_px * self.scale[0], y_px * self.scale[1])

    def _is_near(self, *values_px: float) -> bool:
        """False for NaN too."""
        return all(abs(value) * self.scale[0] < 100 * self.diagonal_px for value in values_px)
