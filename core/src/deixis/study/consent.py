"""The consent columns of the participants file, and the other columns that may hold a refusal."""

import re
from collections.abc import Collection
from contextlib import suppress
from unicodedata import normalize

from deixis.spec.study import ColumnMeaning
from deixis.study import consent_words as words

CONSENT_COLUMN = "release_consent"
"""The column of the participants file that says whose data may be released."""
FACE_COLUMN = "face_consent"
VOICE_COLUMN = "voice_consent"
KNOWN_COLUMNS = (CONSENT_COLUMN, FACE_COLUMN, VOICE_COLUMN)
SIMULATED_COLUMN = "simulated"
"""`deixis init` writes it, to mark its made-up participants."""
YES = frozenset({"yes", "y", "true", "1"})
"""The answers that give consent, in lower case."""
NO = frozenset({"no", "n", "false", "0"})
"""The answers that refuse consent, in lower case."""

FEW_ANSWERS = 3
"""Yes, no and perhaps one more, in whatever words."""
SENTENCE_WORDS, SENTENCE_CHARACTERS = 4, 8
"""A header is a sentence from so many words on, or characters in a script without spaces."""


def answer_in(cell: str) -> bool | None:
    """None unless it is clearly yes or no."""
    text = _plain(cell)
    return text in YES if text in YES | NO else None


def allows(cell: str, meaning: ColumnMeaning) -> bool | None:
    """What a cell says in a column that the spec has explained. None if it is empty.

    Only a clear answer allows anything: yes to a consent, or no to a refusal.
    """
    if not cell:
        return None
    answer = _plain(cell).removeprefix("i ")
    if meaning.endswith("_refusal"):
        return answer in NO | words.PLAIN_NO
    return answer in YES | words.PLAIN_YES


def may_hold_refusal(column: str, cells: Collection[str]) -> bool:
    """Whether a column's answers look like yes or no, or its header asks for consent."""
    header = " ".join(re.findall(r"[^\W_]+", column))
    answers = {_plain(cell) for cell in cells} - {""}
    if _are_yes_or_no(answers) or (answers and words.WITHDRAWAL.search(header)):
        return True
    if words.PAPERWORK.search(header):
        return False
    if words.CONSENT.search(header):
        return True
    # Yes and no in words that Deixis doesn't know, or coded as 1 and 2.
    has_quantities = any(answer[0].isdigit() for answer in answers - {"0", "1", "2"})
    if len(answers) > FEW_ANSWERS or has_quantities or words.OPEN_QUESTION.match(header):
        return False
    return _is_sentence(column, header) or bool(words.MEDIUM_OR_GRANT.search(header))


def _are_yes_or_no(answers: set[str]) -> bool:
    known = words.PLAIN_YES | words.PLAIN_NO | words.OTHER_ANSWERS
    if not answers:
        return False
    if answers & known or all(map(words.TICKS.fullmatch, answers)):
        return True
    if any(answers <= code for code in words.CODES) and answers != {"f"}:  # f alone is female
        return True
    # Such as "No, thank you". A name or a comment may begin so too, but few of them do.
    first_words = [re.split(r"[\s,;:.!()、。-]", answer)[0] for answer in answers]
    worded = sum(
        first in known or bool(words.STANCE.search(answer))
        for first, answer in zip(first_words, answers, strict=True)
    )
    return worded >= len(answers) / 2


def _is_sentence(column: str, header: str) -> bool:
    is_unspaced = header.lower() == header.upper()
    return (
        "?" in normalize("NFKC", column)
        or len(header.split()) >= SENTENCE_WORDS
        or (is_unspaced and len(header) >= SENTENCE_CHARACTERS)
    )


def _plain(cell: str) -> str:
    """A spreadsheet may write 1 as `1.0` or `1.00E+00`."""
    text = normalize("NFKC", cell).lower()
    with suppress(ValueError):
        text = {1.0: "1", 0.0: "0", 2.0: "2"}.get(float(text.replace(",", ".")), text)
    return text
