"""Matches a corrected text to the words that were heard. Each text begins with any space."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

WORD, CHARACTER = re.compile(r"\s*\S+"), re.compile(r"\s*\S")


def same_words(one: str, other: str) -> bool:
    """Whatever their case, spaces and punctuation."""
    return _bare(one) == _bare(other)


def is_spaced(text: str) -> bool:
    return not text or text[0].isspace()


def aligned(text: str, heard: Sequence[str]) -> list[str]:
    """Divides a text among the heard words that its parts stand for."""
    unit = WORD if all(map(is_spaced, heard)) else CHARACTER  # Chinese has no spaces
    owners = [at for at, word in enumerate(heard) for _ in unit.findall(word)] or [0]
    old = [_bare(part) for word in heard for part in unit.findall(word)]
    parts, texts = unit.findall(text), [""] * len(heard)
    for first, end, new_first, new_end in _matches(old, [*map(_bare, parts)]):
        new = parts[new_first:new_end]
        # An inserted word goes with the one before it, unless that ends a sentence.
        if first == end and first and new_first and parts[new_first - 1][-1] not in ".?!。":
            first = end = first - 1
        for number, part in enumerate(new):
            at = first + number * (end - first) // len(new)
            texts[owners[min(at, len(owners) - 1)]] += part
    return texts


def _matches(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Ranges of `old` and `new` that correspond. Only what lies between their common start and
    end is compared, since comparing takes quadratic time."""
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    yield 0, head, 0, head
    matcher = SequenceMatcher(None, old[head:old_end], new[head:new_end])
    for _, first, end, new_first, last in matcher.get_opcodes():
        yield head + first, head + end, head + new_first, head + last
    yield old_end, len(old), new_end, len(new)


def _common_start(old: list[str], new: list[str]) -> int:
    differing = (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()
