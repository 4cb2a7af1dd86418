"""Reads a box or a candidate's number out of a model's reply. What is in doubt is unusable."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from deixis.samples import Box
from deixis_vlm.families import Family

OVERHANG = 0.02
"""The share of a side by which a box may pass the image's edge, and be clipped to it."""

_ONE = r"(-?\d{1,9}(?:\.\d{1,20})?)"
_FOUR = r"[\s,]{1,40}".join([_ONE] * 4)
_POINT = rf"[\[(]\s{{0,9}}{_ONE}[\s,]{{1,9}}{_ONE}\s{{0,9}}[\])]"
_LOCATIONS = re.compile(r"<loc(\d{4})>\s?" * 4)
_LIST = re.compile(rf"[\[(]\s{{0,40}}{_FOUR}\s{{0,40}}[\])]")
_BARE = re.compile(rf"^{_FOUR}\.?$")
_CORNERS = re.compile(rf"{_POINT}[\s,]{{0,9}}{_POINT}")
_LABEL = re.compile(r'"[^"\n]{0,300}"|<ref>.{0,300}?</ref>')
"""It repeats the speaker's words, so it says nothing of the box."""
_DENIAL = re.compile(
    r"\b(no|not|none|neither|cannot|unable|wrong|instead)\b|n['’]t\b", re.IGNORECASE
)
_ANSWER_IS = re.compile(r"\banswer( is)?\W{0,20}$", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![\w.-])\d{1,9}(?!\w|\.\d)")
_COORDINATE = re.compile(r"(?<![\w.])\d")
_NONE = re.compile(r"\b(none|null)\b|\[\s*\]", re.IGNORECASE)
_OPENS_WITH_NONE = re.compile(r"\W{0,9}(none|null)\s*([^\w\s]|$|\n)", re.IGNORECASE)


class Reply(NamedTuple):
    text: str
    is_cut_off: bool
    """Whether the model reached `max_tokens` before it had finished."""


class Unusable(Exception):
    """Says what is wrong in words that fit every such reply, as reports count equal notes."""


def read_box(reply: str, family: Family, size_px: tuple[int, int]) -> Box | None:
    """The box that it answers with, in fractions of the image as sent. None for no object."""
    answer = _without_reasoning(reply)
    if _OPENS_WITH_NONE.match(answer):
        return None
    if not (found := _the_box_in(answer, family)):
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
    if _OPENS_WITH_NONE.match(answer) or (not numbers and _NONE.search(answer)):
        return None
    if len(numbers) != 1:
        raise Unusable("the reply doesn't hold exactly one number")
    if _DENIAL.search(answer):
        raise Unusable("the reply may reject the number that it gives")
    number = numbers.pop()
    if not 1 <= number <= len(candidates):
        raise Unusable("no candidate has the reply's number")
    return candidates[number - 1]


def _the_box_in(answer: str, family: Family) -> re.Match[str] | None:
    """A reply may mention a box that isn't its answer. Raises `Unusable` if that can't be told."""
    if not family.chats:  # it lists what it detects, and says nothing else
        return _LOCATIONS.search(answer)
    forms = [_LOCATIONS, _LIST, _BARE]
    if family.writes_corners or not any(map(str.isalpha, _LABEL.sub("", answer))):
        forms.append(_CORNERS)  # among words, two points may as well be a line
    mentions = sorted(
        (each for form in forms for each in form.finditer(answer)), key=re.Match.start
    )
    if not mentions:
        return None
    last = mentions[-1]
    is_closing = not any(map(str.isalnum, answer[last.end() :]))
    if is_closing and _ANSWER_IS.search(answer[: last.start()][-40:]):
        return last
    if len({each.groups() for each in mentions}) > 1:
        raise Unusable("the reply holds more than one box")
    if _DENIAL.search(_LABEL.sub("", answer)):
        raise Unusable("the reply may reject the box that it gives")
    return last


def _without_reasoning(reply: str) -> str:
    """Reasoning may mention boxes that it then rejects, and may be cut off before it ends."""
    return reply.rpartition("</think>")[2].partition("<think>")[0].strip()
