"""What the model is shown and asked: the image with cues and candidates on it, and the prompt."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Self

from PIL import Image

from deixis.samples import Box, Cues, Sample
from deixis.samples.pen import Pen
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
WEIGHT = 0.7
"""Of the lines. Thin ones hide less of the picture."""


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

        pen = Pen(image, original.size)
        said = _draw_cues(pen, sample.cues) if options.cues else []
        if sample.perspective == "speaker":
            said.append(SPEAKERS_VIEW)
        _draw_candidates(pen, candidates)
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
    area, step = math.prod(size_px), family.step_px
    shrink = min(math.sqrt(max_pixels / area), 1)
    width, height = (step * max(int(side * shrink / step), 2) for side in size_px)
    if width * height < family.least_pixels:
        zoom = math.sqrt(family.least_pixels / area)
        width, height = (step * math.ceil(side * zoom / step) for side in size_px)
    return width, height


def _draw_cues(pen: Pen, cues: Cues) -> list[str]:
    """Draws those that are usable, and gives a sentence on each."""
    said = []
    for is_head, colour, sentence in ((False, "red", POINTING), (True, "blue", HEAD)):
        rays = (ray for ray in cues.rays if (ray.source == "head") == is_head)
        if any(pen.ray(ray, colour, WEIGHT) for ray in rays):  # which stops at the first
            said.append(sentence)
    if cues.gaze_px and pen.ring(cues.gaze_px, "lime"):
        said.append(GAZE)
    return said


def _draw_candidates(pen: Pen, boxes: Sequence[Box]) -> None:
    """The numbers go on last, so that no box crosses one."""
    coloured = list(zip(boxes, cycle(COLOURS)))
    for box, colour in coloured:
        pen.box(box, colour, WEIGHT)
    for number, (box, colour) in enumerate(coloured, 1):
        pen.tag(str(number), (box.x1, box.y1), colour)
