"""Sorts a sentence into what is wanted and what is ruled out, after any self-correction."""

import re
from typing import NamedTuple

from deixis_heads.expressions import vocabulary as known
from deixis_heads.expressions.vocabulary import DETERMINER, any_of

_SPATIAL = any_of(*known.RELATIONS.values())
_NEGATION = any_of(f"(?P<lacking>{known.LACKING})", known.NEGATION)
_LINK = any_of(known.CONTACT, known.REQUEST, _SPATIAL, "me|or|of|than|not|up")
_BE = r"(?:\b(?:that|which|who|but|and|is|are|does|do|that's|it's) )+$"


class Clauses(NamedTuple):
    wanted: str
    excluded: list[str]


def words_of(text: str) -> str:
    """Lower-case words with single spaces, and a comma of its own for each pause."""
    text = re.sub(r"\b(is|are|do|does)n'?t\b", r"\1 not", text.lower().replace("’", "'"))
    tokens = re.findall(r"\w+(?:'\w+)?|[,;:.!?…–—]|(?<= )-+", text)
    return " ".join(token if re.match(r"\w", token) else "," for token in tokens).strip(" ,")


def attempts(words: str) -> list[str]:
    """The speaker's tries at naming the object: two in "the cup, no, the bowl"."""
    parts = (part.strip(" ,") for part in re.split(any_of(known.CORRECTION), words))
    return [part for part in parts if part] or [""]


def split_negations(words: str) -> Clauses:
    """ "The cup without a lid, not the red one" wants "the cup" and excludes two things."""
    wanted, excluded = [], []
    while match := re.search(_NEGATION, words):
        wanted.append(re.sub(_BE, "", words[: match.start()]))
        rest = words[match.end() :].lstrip(" ,")
        end = _end_of_scope(rest, lacking=bool(match["lacking"]))
        excluded.append(("the one with " if match["lacking"] else "") + rest[:end].strip())
        words = re.sub(r"^[ ,]*but\b", "", rest[end:])
    return Clauses(" , ".join(part for part in (*wanted, words) if part.strip(" ,")), excluded)


def _end_of_scope(words: str, lacking: bool) -> int:
    """Where a negation stops. A transcript may have no comma, as in "not the cup the bowl"."""
    stops = [",", any_of("but|just|only"), _NEGATION, rf"(?<=\w )(?:i )?{any_of(known.REQUEST)} \w"]
    if lacking:
        stops.append(rf"(?<=\w )(?:{_SPATIAL}|(?:on|at|to) (?:the|my|your) )")
    ends = [match.start() for stop in stops if (match := re.search(stop, words))]
    for match in re.finditer(rf"(?<=\w )(?!that (?:is|has)\b){DETERMINER} ", words):
        if not re.search(rf"{_LINK} $", words[: match.start()]):
            ends.append(match.start())
    return min(ends, default=len(words))
