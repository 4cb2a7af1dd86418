"""What the marks so far amount to, for the operator. The segmenter has the last word."""

from collections import Counter
from collections.abc import Sequence

from deixis.sessions.items import Mark


def in_interaction(marks: Sequence[Mark]) -> bool:
    bounds = (mark.name for mark in reversed(marks) if mark.name in ("start", "end"))
    return next(bounds, None) == "start"


def tally(marks: Sequence[Mark]) -> str:
    counts = Counter(mark.name for mark in marks)
    return (
        f"Interactions: {counts['start']}, canonical moments: {counts['canonical']}, "
        f"discards: {counts['discard']}"
    )


def without_canonical(marks: Sequence[Mark]) -> list[int]:
    """The interactions, counted from 1, that have no canonical moment and weren't discarded."""
    lacking, number, inside = set(), 0, False
    for mark in marks:
        if mark.name == "start":
            lacking.add(number := number + 1)
        elif mark.name == "discard" or (mark.name == "canonical" and inside):
            lacking.discard(number)
        inside = mark.name == "start" or (inside and mark.name != "end")
    return sorted(lacking)
