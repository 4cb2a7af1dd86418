"""Reads a box or a candidate's number out of a model's reply."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from deixis.samples import Box
from deixis_vlm.families import Family

OVERHANG = 0.02
"""The share of a side by which a box may pass the image's edge, and be clipped to it."""

_FOUR = r"[\s,()\[\]]{1,40}".join([r"(-?\d{1,9}(?:\.\d{1,20})?)"] * 4)
_BOXES = (
    re.compile(r"<loc(\d{4})>\s?" * 4),
    re.compile(rf"[\[(]\s{{0,40}}{_FOUR}\s{{0,40}}[\])]"),
    re.compile(rf"^{_FOUR}\.?$"),
)
_NUMBER = re.compile(r"(?<![\w.-])\d{1,9}(?!\w|\.\d)")
_COORDINATE = re.compile(r"(?<![\w.])\d")
_NONE = re.compile(r"\b(none|null)\b|\[\s*\]", re.IGNORECASE)


class Reply(NamedTuple):
    text: str
    is_cut_off: bool
    """Whether the model reached `max_tokens` before it had finished."""


class Unusable(Exception):
    """Says what is wrong in words that fit every such reply, as reports count equal notes."""


def read_box(reply: str, family: Family, size_px: tuple[int, int]) -> Box | None:
    """The first box, in fractions of the image as sent. None if the model finds no object."""
    answer = _without_reasoning(reply)
    if not (found := next(filter(None, (form.search(answer) for form in _BOXES)), None)):
        is_malformed_box = len(_COORDINATE.findall(answer)) > 1
        if _NONE.search(answer) and not is_malformed_box:
            return None
        raise Unusable("the reply holds no box")
    a, b, c, d = map(float, found.groups())
    width, height = (family.scale, family.scale) if family.scale else size_px
    box = (Box(b, a, d, c) if family.y_first else Box(a, b, c, d)).scaled(1 / width, 1 / height)
    if min(box) < -OVERHANG or max(box) > 1 + OVERHANG:
        raise Unusable("the reply's box lies outside the image")
    if family.scale != 1 and max(a, b, c, d) <= 1:
        raise Unusable("the reply's box is in other units than were asked for")
    if not (clipped := Box(*(min(max(edge, 0), 1) for edge in box))).area:
        raise Unusable("the reply's box is empty or inverted")
    return clipped


def read_choice(reply: str, candidates: Sequence[Box]) -> Box | None:
    """The candidate whose number it gives, counted from 1. None if the model finds no object."""
    answer = _without_reasoning(reply)
    numbers = {int(each) for each in _NUMBER.findall(answer)}
    if _NONE.match(answer) or (not numbers and _NONE.search(answer)):
        return None
    if len(numbers) != 1:
        raise Unusable("the reply doesn't hold exactly one number")
    if not 1 <= (number := numbers.pop()) <= len(candidates):
        raise Unusable("no candidate has the reply's number")
    return candidates[number - 1]


def _without_reasoning(reply: str) -> str:
    """Reasoning may mention boxes that it then rejects, and may be cut off before it ends."""
    return reply.rpartition("</think>")[2].partition("<think>")[0].strip()
