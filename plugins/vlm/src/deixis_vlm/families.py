"""How each family of models writes a box. docs/how-to/vlm.md names the sources."""

import re
from dataclasses import dataclass
from typing import Literal

FamilyName = Literal[
    "qwen2-vl", "qwen2.5-vl", "qwen3-vl", "internvl", "gemini", "paligemma",
    "pixels", "thousandths", "fractions",
]  # fmt: skip


@dataclass(frozen=True)
class Family:
    request: str
    """Ends the prompt. It may name the image's `{width}` and `{height}`."""
    scale: int | None = 1000
    """The coordinate of the right and bottom edges; None for pixels of the image as sent."""
    y_first: bool = False
    step_px: int = 1
    """The image's sides are made multiples of this, so that the model doesn't resize it again."""
    least_pixels: int = 0
    """A smaller image is enlarged to this area, so that a server doesn't enlarge it unseen."""
    writes_corners: bool = False
    """Whether a box is two points, as in `(x1,y1),(x2,y2)`."""
    chats: bool = True
    """False for a model that takes only its `request` and the words, as a command."""


_AS_JSON = 'Give its bounding box as JSON: {"bbox_2d": [x1, y1, x2, y2]}.'
_AS_LIST = "Give its bounding box as [x1, y1, x2, y2]"

_MODELS: dict[FamilyName, Family] = {
    "qwen2-vl": Family("Give its bounding box.", writes_corners=True),
    # Ollama and llama.cpp enlarge an image to 1024 tokens, each of 28 by 28 pixels.
    "qwen2.5-vl": Family(_AS_JSON, scale=None, step_px=28, least_pixels=1024 * 28 * 28),
    "qwen3-vl": Family(_AS_JSON),
    "internvl": Family("Give the bounding box coordinates of that region."),
    "gemini": Family(
        'Give its bounding box as JSON: {"box_2d": [ymin, xmin, ymax, xmax]}, from 0 to 1000.',
        y_first=True,
    ),
    "paligemma": Family("detect", scale=1023, y_first=True, chats=False),
}
FAMILIES: dict[FamilyName, Family] = {
    **_MODELS,
    "pixels": Family(_AS_LIST + ", in pixels. The image is {width} by {height}.", scale=None),
    "thousandths": Family(_AS_LIST + ", from 0 to 1000 across the image's width and height."),
    "fractions": Family(_AS_LIST + ", from 0 to 1 across the image's width and height.", scale=1),
}


def family_of(model: str) -> FamilyName | None:
    """`Qwen/Qwen2.5-VL-7B-Instruct` and Ollama's `qwen2.5vl:7b` are both `qwen2.5-vl`."""

    def plain(name: str) -> str:
        return re.sub(r"[^a-z0-9]", "", name.lower())

    name = plain(re.split(r"[/\\]", model.rstrip("/\\"))[-1])
    found = [family for family in _MODELS if plain(family) in name]
    return found[0] if len(found) == 1 else None
