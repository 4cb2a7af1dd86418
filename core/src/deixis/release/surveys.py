"""Tallies of the participants file: consent, and the demographic and post-task surveys."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import mean, stdev
from typing import Any
from unicodedata import normalize

from deixis.kit.tables import Row
from deixis.study.names import is_name_column
from deixis.study.participants import CONSENT_COLUMN, NO, YES, Participant

MAX_CHOICES = 12
"""A question with more different answers than this is free text, or a measurement."""
CONTACT_COLUMN = re.compile(r"(.*_)?(e_?mail|phone|telephone|address|signature)(_number)?")


def tallies(people: Sequence[Participant]) -> dict[str, dict[str, Any]]:
    """By column, but for names and contact details: how many `answered`, the `counts` of their
    answers unless those are too many, and for numbers their `mean`, `sd`, `min` and `max`."""
    columns: dict[str, list[str]] = defaultdict(list)
    for person in people:
        columns[CONSENT_COLUMN] += filter(None, [person.consent])  # as typed, as exports take it
        for column, answer in person.answers.items():
            if not (is_name_column(column) or CONTACT_COLUMN.fullmatch(column)):
                tidied = " ".join(normalize("NFKC", answer).split()).removesuffix(".")
                columns[column] += [tidied] if tidied else []
    return {column: _tally(column, answers) for column, answers in columns.items()}


def _tally(column: str, answers: list[str]) -> dict[str, Any]:
    tally: dict[str, Any] = {"answered": len(answers)}
    numbers = {answer: n for answer in answers if (n := _number(answer)) is not None}
    values = [numbers[answer] for answer in answers if answer in numbers]
    if column != CONSENT_COLUMN and len(values) > len(answers) / 2:
        spread = stdev(values) if values[1:] else None
        tally |= {"mean": mean(values), "sd": spread, "min": min(values), "max": max(values)}
        counts = {f"{value:g}": count for value, count in sorted(Counter(values).items())}
        # "Prefer not to say" among ages is counted, whether or not the ages are.
        others = _counts([answer for answer in answers if answer not in numbers])
        counts = (counts if len(counts) <= MAX_CHOICES else {}) | others
    else:
        counts = _counts(answers)
    return tally | {"counts": counts}


def _counts(answers: list[str]) -> dict[str, int]:
    """The commonest first, in the spelling that came first."""
    folded = [answer.casefold() for answer in answers]
    is_yes_or_no = sum(each in YES | NO for each in folded) > len(folded) / 2
    spellings = dict.fromkeys(YES, "yes") | dict.fromkeys(NO, "no") if is_yes_or_no else {}
    counts = Counter(spellings.setdefault(each.casefold(), each) for each in answers)
    return dict(counts.most_common()) if len(counts) <= MAX_CHOICES else {}


def _number(answer: str) -> float | None:
    try:
        return Row("", {"answer": answer}).number("answer")
    except ValueError:
        return None
