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

LONGEST_TEXT = 1000
"""The characters that are read; a backbone takes fewer."""

Axis = Literal["x", "y", "nearness", "size", "centrality"]
Relation = Literal["left", "right", "above", "below", "front", "behind", "near", "far", "with"]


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
    from_speaker: bool
    """Whether its nearness is measured from the speaker, as in "the cup closest to me"."""

    @property
    def noun(self) -> str:
        return self.subject.rpartition(" ")[2]


_SIDES: dict[tuple[Axis, int], str] = {
    ("x", -1): "left(?:most|est|hand)?|lft",
    ("x", 1): "right(?:most|est|hand)?",
    ("y", -1): "top(?:most)?|upper(?:most)?|high(?:er|est)",
    ("y", 1): "bottom(?:most)?|low(?:er|est)",
    ("nearness", 1): "front(?:most)?|foreground|forefront|close(?:r|st)?|near(?:er|est)|^near"
    "|(?<=the )near|near (?:me|us|you|the camera)",
    ("nearness", -1): "back(?:ground)?(?! (?:to|of|turned)\\b)|rear|behind|distan(?:t|ce)"
    "|f[au]r(?:ther|thest)?(?! (?:to |on |the |my |your )*(?:left|right|top|bottom))",
    ("size", 1): "big(?:ger|gest)?|large(?:r|st)?|tall(?:er|est)?",
    ("size", -1): "small(?:er|est)?|little|tiny|short(?:er|est)",
    ("centrality", 1): "middle|mid|cent(?:er|re|ral)",
}
_ORDINALS = ("first|1st", "second|2nd", "third|3rd", "fourth|4th", "fifth|5th", "sixth|6th")
# "On the left of the table" is a place on the table, and "to the left of the table" one beside it.
_SURFACE = "(?:the )?(?:table|desk|shelf|counter|floor|room|wall|tray|plate|bed|couch|sofa)"
_OF = "(?:hand )?(?:side )?of"
_RELATIONS: dict[Relation, str] = {
    "left": f"(?<=to the )left {_OF}|left {_OF}(?! {_SURFACE})",
    "right": f"(?<=to the )right {_OF}|right {_OF}(?! {_SURFACE})",
    "above": "above|over(?! (?:t?here|on|by|in|at|to)\\b)|on top of|atop",
    "below": "below|under(?:neath)?|beneath",
    "front": "(?:in|out) ?front of",
    "behind": "behind|in back of",
    "near": "next to|beside|(?:near|close)(?:est|er|st|r)? to|near(?:est|er)?(?= the| an? )"
    "|(?<=.)(?<!the )near(?:est)?|by|between",
    "far": "(?:f[au]r(?:ther|thest)?|away)(?: away)? from",
}
_NOUN_IN_ING = (
    "(?:build|ceil|cloth|paint|earr|dumpl|pudd|draw|someth|str|spr|frost|topp|rail|duckl"
    "|park|din|liv|wedd|fry|serv|mix|wash|shopp|roll|measur|water|charg|chopp|sew)ing"
    "|cutting board"
)
_AMOUNTS = ("piece", "slice", "part", "portion", "half", "pair", "bunch", "stack", "pile")
_PEOPLE = ("man", "woman", "guy", "lady", "girl", "boy", "kid", "child", "person", "player")
_CONTACT = "|".join(
    [
        "with|without|w|in|inside|on|at|for|from|to|and|that'?s?|which|who|whose|is|are|has",
        "".join(f"(?<!{amount} )" for amount in _AMOUNTS) + "of",
        f"(?!{_NOUN_IN_ING})[a-z]{{3,}}ing",
        *(rf"(?<=\b{word}) " for word in _PEOPLE),  # as in "guy red shirt"
    ]
)
_OPENING = (
    r"^(?:(?:hey|ok|okay|now|so|um|uh|robot|please|(?:can|could|would|will) you) )*"
    r"(?:(?:(?:give|bring|hand|pass|get|fetch|show) (?:me|us)|pick up|(?:look|point) (?:at|to)"
    r"|get|take|grab|fetch|find|bring|i (?:want|need|mean|would like)|i'd like"
    r"|(?:this|that|there|here|it)(?: is|'?s)) (?=(?:the|that|this|those|these|an?|my|your)\b))?"
)
_NO_SIDE = (
    r"(?<!the )(?<!my )(?<!your )(?<!far )(?<!top )(?<!bottom )"
    r"\bright (?=(?:t?here|now|next|behind|in front|beside|by|over|above|below|under)\b)"
    r"| (?:looking|facing|pointing|heading) (?:to |towards )?(?:the )?(?:left|right)\b"
)
_FILLER = (
    "the|an?|this|that|these|those|my|your|our|his|her|its|their|me|you|us|it|please|there|here"
    "|one|ones|thing|object|item|very|most|far|just|directly|side|corner|edge|end|row|hand side"
    "|other|another|out|up|down|near|over|all|way|away|last|uh|um|there'?s"
    "|(?<=the )(?:picture|image|photo|frame|screen|camera)$|(?<=^)(?:pic|picture|image|photo)$"
)


def _any(*patterns: str) -> str:
    return rf"\b(?:{'|'.join(patterns)})\b"


_NOT_A_NAME = _any(*_SIDES.values(), *_ORDINALS, _FILLER)


@lru_cache(maxsize=65536)
def parse(text: str) -> Expression:
    words = " ".join(re.findall(r"\w+(?:'\w+)?", text[:LONGEST_TEXT].lower().replace("’", "'")))
    description = re.sub(_OPENING, "", words)
    own, relation, landmark = _split(re.sub(_NO_SIDE, "", description))
    subject, *attached = _names(own) or [""]
    if relation is None and attached:
        relation, landmark = "with", " ".join(attached)
    found = [side for side, pattern in _SIDES.items() if re.search(_any(pattern), own)]
    ordinals = (n for n, pattern in enumerate(_ORDINALS, 1) if re.search(_any(pattern), own))
    sides = {axis: sign for axis, sign in found if (axis, -sign) not in found}
    from_speaker = bool(re.search(r"\b(?:near|clos|far|furth)\w* (?:to |away |from )*me\b", own))
    ordinal, perspective = next(ordinals, 1), _perspective(words)
    return Expression(
        description, subject, sides, ordinal, relation, landmark, perspective, from_speaker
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
