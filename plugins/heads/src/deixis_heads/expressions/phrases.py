"""Takes one noun phrase apart: what the object is called, where it lies, and beside what."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from deixis.samples import Perspective
from deixis_heads.expressions import vocabulary as known
from deixis_heads.expressions.vocabulary import COLOUR, DETERMINER, Axis, Relation, any_of

_OPENER = any_of(known.LEAD_IN, known.REQUEST)
_OPENING = (
    rf"^(?:{_OPENER} )+(?={DETERMINER}\b)"
    rf"|^(?:{_OPENER} )*(?:want|need|(?:give|bring|hand|pass|get) me) "
)
_CLOSING = r"(?: (?:please|thanks|thank you|for me|now|okay|ok|will you|would you))+$"
_TALK = any_of(known.SMALL_TALK)
_UNNAMED = (
    rf"(?:{any_of(known.FILLER, *known.SIDES.values())} )*(?:{known.SOMETHING}|that|this|there) "
)
_UNNAMED += rf"(?:{known.CONTACT}) "
_COLOUR_LAST = rf"(\w+) (?:(?:that is|which is|that's) ({COLOUR}|orange)$|the ({COLOUR}) one\b)"
_NOT_A_NAME = any_of(*known.SIDES.values(), *known.ORDINALS, known.FILLER)
_RELATION = any_of(*(f"(?P<{name}>{words})" for name, words in known.RELATIONS.items()))


@dataclass(frozen=True)
class Expression:
    description: str
    """The words for what is wanted, in lower case, without an opening such as "please give me"."""
    subject: str
    """What the object is called, without words of place. Empty for "that one on the left"."""
    colours: tuple[str, ...]
    """Those of `COLOURS` that the object is said to have."""
    sides: Mapping[Axis, int]
    """Which end of each axis it lies towards: +1 is right, down, near, large or central."""
    ordinal: int
    """Its place counted from that end: 2 for "the second from the left"."""
    relation: Relation | None
    """How it lies to the landmark. `with` is any contact: in, on, holding, wearing."""
    landmark: str
    second_landmark: str
    """With "between", what is on its other side. The relation is then `near`."""
    perspective: Perspective | None
    """Whose left and right these are, if the words say."""
    from_speaker: bool
    """Whether its nearness is measured from the speaker, as in "the cup closest to me"."""
    excluded: tuple["Expression", ...] = ()
    """What it is said not to be. At most one of them has a subject or a landmark."""
    unclear: tuple[str, ...] = ()
    """The words that were not understood."""
    refers: bool = True
    """False for talk about no object, such as "okay, I'm ready"."""

    @property
    def noun(self) -> str:
        return self.subject.rpartition(" ")[2]

    @property
    def kind(self) -> str:
        """The subject without its colours. Empty for "the red one"."""
        return " ".join(re.sub(COLOUR, "", self.subject + " " * bool(self.colours)).split())

    @property
    def names_a_person(self) -> bool:
        return bool(re.search(known.BODY, self.subject))

    @property
    def is_plural(self) -> bool:
        several = re.search(r"[^s]s$| of ", self.subject)
        return bool(several) or self.description.startswith(("these", "those"))

    @property
    def deictic(self) -> bool:
        """Whether a word such as "that" or "there" goes with a gesture."""
        return bool(re.search(r"^(?:this|that|these|those)\b|\bt?here\b", self.description))

    @property
    def is_placed(self) -> bool:
        return bool(self.sides or self.landmark)


def read_phrase(words: str) -> Expression:
    """From words with no negation, correction or punctuation."""
    description = re.sub(_CLOSING, "", re.sub(_OPENING, "", words))
    plain = re.sub(known.THE_VIEWER, r"\1 you", re.sub(known.THE_IMAGE, "", description))
    plain = re.sub(rf"({COLOUR}) (?:and|or) (?={COLOUR})", r"\1 ", re.sub(known.NO_SIDE, "", plain))
    plain = " ".join(re.sub(_TALK, "", re.sub(_COLOUR_LAST, r"\2\3 \1", plain)).split())
    own, relation, landmark, second_landmark = _split(plain)
    subject, *attached = _names(own) or [""]
    if re.match(_UNNAMED, own) and not re.search(f"{known.BODY}|^{COLOUR}$", subject):
        subject, attached = "", _names(own)  # "the one on the table" is no table
    coloured = subject + " " * bool(re.search(rf"orange (?:{known.SOMETHING})", own))
    if relation is None and attached:
        relation, landmark = "with", " ".join(attached)
    colours = [name for name, each in known.COLOURS.items() if re.search(any_of(each), coloured)]
    found = [side for side, pattern in known.SIDES.items() if re.search(any_of(pattern), own)]
    ordinals = (n for n, each in enumerate(known.ORDINALS, 1) if re.search(any_of(each), own))
    return Expression(
        description=description,
        subject=subject,
        colours=tuple(colours),
        sides={axis: sign for axis, sign in found if (axis, -sign) not in found},
        ordinal=next(ordinals, 1),
        relation=relation,
        landmark=landmark,
        second_landmark=second_landmark,
        perspective=perspective_of(words),
        from_speaker=bool(re.search(r"\b(?:near|clos|far|furth)\w* (?:to |away |from )*me\b", own)),
    )


def perspective_of(words: str) -> Perspective | None:
    side = "(?:far |very )?(?:left|right)"
    if re.search(rf"\bmy {side}|{side} of me\b|\bmy (?:point of view|perspective)", words):
        return "speaker"
    if re.search(rf"\byour {side}|{side} of you\b|\byour (?:point of view|perspective)", words):
        return "robot"
    return None


def _split(description: str) -> tuple[str, Relation | None, str, str]:
    """The words about the object itself, then the first relation that names a landmark."""
    for match in re.finditer(_RELATION, description):
        before, after = description[: match.start()], description[match.end() :].strip()
        if match[0].endswith("between"):
            first, _, second = re.sub(r"\b(?:two|2)\b", "", after).partition(" and ")
            if ends := _names(first)[:1] + _names(second)[:1]:
                return before, "near", ends[0], ends[-1]
            return f"{before} middle", None, "", ""
        if names := _names(after):
            [relation] = (name for name in known.RELATIONS if match[name])
            return before, relation, names[0], ""
    return description, None, "", ""


def _names(words: str) -> list[str]:
    """The runs of words that can name something, in order."""
    runs = re.split(any_of(*known.RELATIONS.values(), known.CONTACT), words)
    names = (" ".join(re.sub(_NOT_A_NAME, "", run.strip()).split()) for run in runs)
    return [name for name in names if name]
