"""Tallies of the participants file: consent, and the demographic and post-task surveys."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import mean, stdev
from typing import Any
from unicodedata import normalize

from deixis.kit import Row
from deixis.study import CONSENT_COLUMN, NO, YES, Names, Participant, is_name_column
from deixis_stats.amounts import NAMED

MAX_CHOICES = 12
"""A question with more different answers than this is free text, or a measurement."""
CONTACT_COLUMN = re.compile(r"(?<![a-z])(e_?mail|(tele)?phone|mobile|address)(_number|_address)?$")
NO_ANSWER = re.compile(r"#?n/?\.?a|nan|null|[-–?.]*", re.IGNORECASE)


def tallies(people: Sequence[Participant], names: Names) -> dict[str, dict[str, Any]]:
    """By column, but for names and contact details: how many `answered`, the `counts` of their
    answers unless those are too many, and for numbers their `mean`, `sd`, `min` and `max`."""
    columns: dict[str, list[str]] = defaultdict(list)
    for person in people:
        columns[CONSENT_COLUMN] += filter(None, [person.consent])  # as typed, as exports take it
        for column, answer in person.answers.items():
            if not (is_name_column(column) or CONTACT_COLUMN.search(column)):
                tidied = " ".join(normalize("NFKC", answer).split()).removesuffix(".")
                is_private = names.in_speech(tidied) or re.search(r"\w@\w+\.", tidied)
                columns[column] += [NAMED if is_private else tidied] if tidied else []
    return {column: _tally(column, answers) for column, answers in columns.items()}


def _tally(column: str, answers: list[str]) -> dict[str, Any]:
    tally: dict[str, Any] = {"answered": len(answers)}
    numbers = {answer: n for answer in answers if (n := _number(answer)) is not None}
    values = [numbers[answer] for answer in answers if answer in numbers]
    meant = [answer for answer in answers if not NO_ANSWER.fullmatch(answer)]
    if column != CONSENT_COLUMN and len(values) > len(meant) / 2:
        spread = stdev(values) if values[1:] else None
        tally |= {"mean": mean(values), "sd": spread, "min": min(values), "max": max(values)}
        counts = {f"{value:g}": count for value, count in sorted(Counter(values).items())}
        # "Prefer not to say" among ages is counted, whether or not the ages are.
        others = _counts([answer for answer in answers if answer not in numbers])
        counts = (counts if len(counts) <= MAX_CHOICES else {}) | others
    else:
        counts = {} if _look_like_names(meant) else _counts(answers)
    return tally | {"counts": counts}


def _look_like_names(answers: list[str]) -> bool:
    """Under a header that doesn't say so: no two alike, and most are several capitalised words."""
    titled = sum(each.istitle() and " " in each for each in answers)
    return len(set(answers)) == len(answers) and titled > len(answers) / 2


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
