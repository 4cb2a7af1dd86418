"""Puts a sentence's phrases together, and notices what can't be understood or refers to nothing."""

import re
from dataclasses import replace
from functools import cache, lru_cache

from spellchecker import SpellChecker

from deixis_heads.expressions import vocabulary as known
from deixis_heads.expressions.clauses import attempts, split_negations, words_of
from deixis_heads.expressions.phrases import Expression, perspective_of, read_phrase
from deixis_heads.expressions.vocabulary import DETERMINER, SOMETHING, any_of

LONGEST_TEXT = 1000
"""The characters that are read; a backbone takes fewer."""
RAREST_COUNT = 50
"""The count that the dictionary gives a word it has never seen used, as it does to many loans."""

_KNOWN = any_of(
    *(known.COLOUR, known.BODY, known.FILLER, known.CONTACT, known.LEAD_IN, known.SMALL_TALK),
    *(*known.SIDES.values(), *known.ORDINALS, r"\w*\d\w*|[a-z]{1,2}|usb|dvd|lcd"),
)
_STATEMENT = r"(?:i|we|you|he|she|they|it)(?:'\w+)? "


@lru_cache(maxsize=65536)
def parse(text: str) -> Expression:
    words = words_of(text[:LONGEST_TEXT])
    *earlier, last = [each for each in attempts(words) if _wanted(each)] or [words]
    wanted, ruled_out = split_negations(last)
    said = read_phrase(_wanted(wanted))
    excluded = [read_phrase(each) for each in ruled_out]
    # "The red cup, no, the blue one" and "not the red cup" both ask for a cup.
    before = [read_phrase(_wanted(split_negations(each).wanted)) for each in reversed(earlier)]
    narrowed = [each for each in excluded if each.colours or each.is_placed]
    kinds = [each.kind for each in (said, *before, *narrowed) if each.kind]
    if kinds and not said.kind:
        subject = f"{said.subject} {kinds[0]}".strip()
        description = re.sub(r"\bone\b|$", f" {kinds[0]} ", said.description, count=1)
        said = replace(said, subject=subject, description=" ".join(description.split()))

    usable = _usable(excluded, said)
    unclear = [
        *(f"not {each.description}".strip() for each, kept in usable if not kept),
        *(w for w in re.findall(any_of(known.UNSUPPORTED), said.description) if w != said.noun),
        *_not_english(said),
        *(word.strip(" ,") for word in re.findall(known.WITHDRAWN, words)),
        *re.findall("^right$", said.description),  # a side, or agreement
    ]
    return replace(
        said,
        excluded=tuple(kept for _, kept in usable if kept),
        unclear=tuple(dict.fromkeys(unclear)),
        refers=not words or bool(_wanted(words)),
        perspective=said.perspective or perspective_of(words),
    )


def _wanted(words: str) -> str:
    """The words without commas, and without the clauses that are only talk."""
    clauses = (clause.strip() for clause in words.split(","))
    return " ".join(each for each in clauses if _refers(each, read_phrase(each)))


def _refers(words: str, said: Expression) -> bool:
    if re.search(rf"\b{DETERMINER} (?:\w+ ){{0,3}}(?:{SOMETHING})\b", words):
        return True
    if re.match(_STATEMENT, said.description) and not re.search(rf"\b{DETERMINER} \w", words):
        return False
    if said.subject and not re.fullmatch(f"(?:{any_of(known.REQUEST, known.LEAD_IN)} ?)+", words):
        return True
    if re.search(any_of(known.SMALL_TALK), said.description) or re.search(r"like th\w+$", words):
        return bool(re.search(rf"\b{DETERMINER} \w", words)) and said.is_placed
    return bool(re.sub(any_of(known.REQUEST, known.LEAD_IN, "it|a|the|on"), "", words).strip())


def _usable(
    excluded: list[Expression], said: Expression
) -> list[tuple[Expression, Expression | None]]:
    """Each exclusion, with what can be checked of it. A detector is asked about one name only."""
    pairs, named = [], False
    for each in excluded:
        # "Not the striped one" and "isn't broken" have an adjective where the noun would be.
        has_noun = re.match(rf"{DETERMINER} (?!.*\b(?:{SOMETHING})\b)", each.description)
        same = not each.kind or each.kind in (said.kind, said.noun)
        kept = replace(each, subject="" if same else each.kind)
        names = bool(kept.subject) + bool(kept.landmark) + bool(kept.second_landmark)
        says_something = names or kept.colours or kept.sides
        fits = says_something and (same or has_noun) and names + named <= 1
        named |= bool(fits and names)
        pairs.append((each, kept if fits else None))
    return pairs


def _not_english(said: Expression) -> list[str]:
    """A lone rare name, such as a brand, is left to the detector."""
    words = re.sub(r"'\w+", "", re.sub(_KNOWN, " ", said.description)).split()
    rare = [word for word in words if _dictionary()[word] <= RAREST_COUNT]
    return [] if rare == [said.noun] and said.noun.isascii() else rare


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker()
