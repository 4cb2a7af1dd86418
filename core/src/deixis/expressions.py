"""Takes an English referring expression apart: what is meant, where it lies, and beside what.

    "Pick up the second red cup from my left, next to the lamp"
    subject "red cup", sides {"x": -1}, ordinal 2, perspective "speaker", "near" the "lamp"

A detector matches names well and ignores words of place, so a backbone is asked about the names
and a head works out the places. Text that no rule fits is all subject.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from deixis.samples import Perspective

Axis = Literal["x", "y", "nearness", "size", "centrality"]
Relation = Literal["left", "right", "above", "below", "front", "behind", "near", "with"]


@dataclass(frozen=True)
class Expression:
    description: str
    """The text in lower case, without an opening such as "please give me"."""
    subject: str
    """What the object is called, without words of place. Empty for "that one on the left"."""
    sides: Mapping[Axis, int]
    """Which end of each axis it lies towards: +1 is right, down, near, large or central."""
    ordinal: int
    """Its place counted from that end: 2 for "the second from the left"."""
    relation: Relation | None
    """How it lies to the landmark. `with` is any contact: in, on, holding, wearing."""
    landmark: str
    perspective: Perspective | None
    """Whose left and right these are, if the words say."""

    @property
    def noun(self) -> str:
        return self.subject.rpartition(" ")[2]


_SIDES: dict[tuple[Axis, int], str] = {
    ("x", -1): "left(?:most|est|hand)?|lft",
    ("x", 1): "right(?:most|est|hand)?(?! (?:there|here|now|next|behind|in front|beside|by)\\b)",
    ("y", -1): "top(?:most)?|upper(?:most)?|high(?:er|est)",
    ("y", 1): "bottom(?:most)?|low(?:er|est)",
    ("nearness", 1): "front(?:most)?|foreground|forefront|close(?:r|st)?|near(?:er|est)",
    ("nearness", -1): "back(?:ground)?(?! (?:to|of|turned)\\b)|rear|behind|distan(?:t|ce)"
    "|f[au]r(?:ther|thest)?(?! (?:to |on |the )*(?:left|right|top|bottom))",
    ("size", 1): "big(?:ger|gest)?|large(?:r|st)?|tall(?:er|est)?",
    ("size", -1): "small(?:er|est)?|little|tiny|short(?:er|est)",
    ("centrality", 1): "middle|mid|cent(?:er|re|ral)",
}
_ORDINALS = ("first|1st", "second|2nd", "third|3rd", "fourth|4th", "fifth|5th", "sixth|6th")
_RELATIONS: dict[Relation, str] = {
    "left": "left (?:hand )?(?:side )?of",
    "right": "right (?:hand )?(?:side )?of",
    "above": "above|over|on top of|atop",
    "below": "below|under(?:neath)?|beneath",
    "front": "in ?front of",
    "behind": "behind|in back of",
    "near": "next to|beside|near(?:est|er)?(?: to)?|close(?:st|r)? to|by|between",
}
_CONTACT = (
    "with|without|w|in|inside|on|at|of|from|to|and|that|which|who|whose|is|are|has"
    "|(?!(?:build|ceil|cloth|paint|earr|dumpl|pudd|draw|someth|th|str)ing)[a-z]{3,}ing(?= )"
)
_OPENING = (
    r"^(?:(?:hey|ok|okay|now|so|um|uh|robot|please|(?:can|could|would|will) you) )*"
    r"(?:(?:(?:give|bring|hand|pass|get|fetch|show) (?:me|us)|pick up|(?:look|point) (?:at|to)"
    r"|get|take|grab|fetch|find|bring|i (?:want|need|mean|would like)|i'd like"
    r"|(?:this|that|there|here|it)(?: is|'?s)) (?=(?:the|that|this|those|these|an?|my|your)\b))?"
)
_FILLER = (
    "the|an?|this|that|these|those|my|your|our|his|her|its|their|me|you|us|it|please|there|here"
    "|one|ones|thing|object|item|very|most|far|just|directly|side|corner|edge|end|row|hand side"
    "|(?<=the )(?:picture|image|photo|frame|screen|camera)$|(?<=^)(?:pic|picture|image|photo)$"
)


def _any(*patterns: str) -> str:
    return rf"\b(?:{'|'.join(patterns)})\b"


_NOT_A_NAME = _any(*_SIDES.values(), *_ORDINALS, _FILLER, "right")


@lru_cache(maxsize=65536)
def parse(text: str) -> Expression:
    words = " ".join(re.findall(r"\w+(?:'\w+)?", text.lower().replace("’", "'")))
    description = re.sub(_OPENING, "", words)
    own, relation, landmark = _split(description)
    subject, *attached = _names(own) or [""]
    if relation is None and attached:
        relation, landmark = "with", " ".join(attached)
    found = [side for side, pattern in _SIDES.items() if re.search(_any(pattern), own)]
    ordinals = (n for n, pattern in enumerate(_ORDINALS, 1) if re.search(_any(pattern), own))
    sides = {axis: sign for axis, sign in found if (axis, -sign) not in found}
    return Expression(
        description, subject, sides, next(ordinals, 1), relation, landmark, _perspective(words)
    )


def _split(description: str) -> tuple[str, Relation | None, str]:
    """The words about the object itself, then the first relation that names a landmark."""
    pattern = _any(*(f"(?P<{name}>{words})" for name, words in _RELATIONS.items()))
    for match in re.finditer(pattern, description):
        before, after = description[: match.start()], description[match.end() :].strip()
        if names := _names(after):
            [relation] = (name for name in _RELATIONS if match[name])
            return before, relation, names[0]
    return description, None, ""


def _names(words: str) -> list[str]:
    """The runs of words that can name something, in order."""
    runs = re.split(_any(*_RELATIONS.values(), _CONTACT), words)
    names = (" ".join(re.sub(_NOT_A_NAME, "", run.strip()).split()) for run in runs)
    return [name for name in names if name]


def _perspective(words: str) -> Perspective | None:
    side = "(?:far |very )?(?:left|right)"
    if re.search(rf"\bmy {side}|{side} of me\b|\bmy (?:point of view|perspective)", words):
        return "speaker"
    if re.search(rf"\byour {side}|{side} of you\b|\byour (?:point of view|perspective)", words):
        return "robot"
    return None
