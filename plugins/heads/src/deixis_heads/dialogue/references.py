"""Splits "put that in there" into its references, and finds the word that each gesture goes with.

"The cup next to that bowl" is one reference. Only a verb of moving makes the bowl a second.
"""

import re
from collections.abc import Iterator, Sequence

from deixis.contracts.language import Reference
from deixis_heads.expressions import parse
from deixis_heads.expressions import vocabulary as known
from deixis_heads.expressions.clauses import words_of
from deixis_heads.expressions.vocabulary import DETERMINER, any_of

MOST_WORDS = 60
"""A longer utterance is taken as one reference."""
_DEICTIC = any_of("this|that(?! (?:is|are|has|was) )|these|those|t?here")
_MOVING = any_of("put|place|move|set|drop|pour|stack|throw|hang|lay|swap|carry|slide|push")
_VERB = rf"(?:{_MOVING}|{any_of('pick up', known.REQUEST)})(?: me)?"
_PLACE = r"t?here\b"
_ONTO = "into|inside|in front of|in|onto|on top of|on|next to|to|beside|behind|under|near|by"
_DESTINATION = (
    rf"(?: (?:over|up|down|back|right))*"
    rf"(?: (?:{_ONTO}) (?={DETERMINER}\b)|(?: (?:{_ONTO}))? (?:over )?(?={_PLACE}))"
)
_AND = rf" (?:and|then)(?: then)? (?={DETERMINER}\b|{_VERB} )"
_LISTING = any_of("with|has|wearing|holding")
"""After these, "and" adds to one description."""

Span = tuple[int, int]


def references_in(words: Sequence[str]) -> list[Reference]:
    plain = [words_of(word).replace(" ", "") or "," for word in words]
    text = " ".join(plain)
    is_simple = len(words) <= MOST_WORDS and not re.search(
        any_of(known.NEGATION, "no|sorry|actually|i meant?|between"), text
    )
    spans = [span for span in _spans(text) if _refers(text[slice(*span)])] if is_simple else []
    if len(spans) < 2:
        return [Reference(" ".join(words), _gesture_word(text, (0, len(text))))]
    return [Reference(_request(text[slice(*span)]), _gesture_word(text, span)) for span in spans]


def _spans(text: str) -> Iterator[Span]:
    ands = (m for m in re.finditer(_AND, text) if not re.search(_LISTING, text[: m.start()]))
    joins = [edge for match in ands for edge in match.span()]
    edges = [0, *joins, len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if verb := re.compile(rf"{_MOVING} ").search(text, start, end):
            start = verb.end()
            onto = rf"{_DESTINATION}| (?:with|for) " if verb[0] == "swap " else _DESTINATION
            splits = re.compile(onto).finditer(text, start, end)
            if places := [match for match in splits if _is_a_place(text[match.end() : end])]:
                yield start, places[-1].start()
                start = places[-1].end()
        yield start, end


def _is_a_place(words: str) -> bool:
    """Unlike "the left", which says where something is."""
    return bool(re.match(_DEICTIC, words) or parse(words).subject)


def _refers(words: str) -> bool:
    """ "It" is what was named before."""
    is_named = re.search(rf"{_DEICTIC}|\b{DETERMINER} \w", words)
    return bool(is_named) and parse(_request(words)).refers


def _request(words: str) -> str:
    """A place that is only pointed at is looked for as a thing."""
    is_bare = re.fullmatch(rf"(?:{_PLACE}|this|that)(?: please| now)*", words.strip(" ,"))
    return "that one" if is_bare else words.strip(" ,")


def _gesture_word(text: str, span: Span) -> int:
    """The first pointing word, or else the start of the name, or else the middle."""
    deictic = re.compile(_DEICTIC).search(text, *span)
    named = re.compile(rf"\b{DETERMINER} \w").search(text, *span)
    place = deictic.start() if deictic else named.end() if named else sum(span) // 2
    return text.count(" ", 0, place)
