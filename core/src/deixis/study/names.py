"""Finds participants' names in speech and in ids.

A name is known by its forms: each part, and the parts run together. The names of those who
withdrew are known only by the hashes of those forms.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, permutations
from unicodedata import category, normalize

from anyascii import anyascii

from deixis.kit.withdrawals import hashed_name
from deixis.study import name_words
from deixis.study.participants import Participant, Participants

LONGEST_NAME = 4
"""In words. Of a longer name, any two parts are recognised."""
LONGEST_UNSPACED = 12
"""In characters, for scripts in which a name needn't stand between spaces."""
SHORTEST_INSIDE = 5
"""A part with this many letters is found inside a longer id too."""


def is_name_column(column: str) -> bool:
    """Whether this header of the participants file means a person's name."""
    words = [_plain(word) for word in _words(column.partition("(")[0] or column)]
    if any(each in column for each in name_words.UNSPACED_HEADERS):
        return True
    if name_words.NOT_PEOPLE.intersection(words) and name_words.PEOPLE.isdisjoint(words):
        return False
    return bool(name_words.NAME_HEADER.search(" ".join(words)))


def name_forms(person: Participant) -> set[str]:
    cells = [answer for column, answer in person.answers.items() if is_name_column(column)]
    written = _words(re.sub(r"\w*\d\w*", "", " ".join(cells)))  # a code, such as P01, is no name
    words = [word for word in written if _plain(word) not in name_words.TITLES] or written
    parts = list(dict.fromkeys(plain for word in words if len(plain := _plain(word)) > 1))[:12]
    forms = {f"part {part}" for part in parts if part not in name_words.PARTICLES or not parts[2:]}
    forms |= {f"whole {one}{other}" for one, other in permutations(parts, 2)}
    if parts[1:]:
        forms |= {f"whole {''.join(parts[at:] + parts[:at])}" for at in (0, 1, -1)}
    if unspaced := [word for word in words if not _is_cased(word)]:
        joined = "".join(unspaced)
        pieces = {joined, *unspaced}
        if all(map(_is_syllable, joined)):  # the family name is first, and one or two long
            pieces |= {joined[-2:], joined[:2] if joined[3:] else ""}
            pieces |= {joined[0] + title for title in name_words.UNSPACED_TITLES}
            forms |= {f"whole {_plain(each)}" for each in (joined, joined[1:] + joined[0])}
        forms |= {f"inside {piece}" for piece in pieces if piece[1:]}
    return forms


class Names:
    """The names of everyone who is listed in the participants file, or who withdrew."""

    def __init__(self, participants: Participants) -> None:
        self._participants = participants
        self._forms = {f for each in (participants.listed or {}).values() for f in name_forms(each)}
        self._salt, self._hashes = participants.withdrawals.names()
        self._knows = lru_cache(1 << 16)(self._look_up)

    def in_id(self, text: str, participant: str | None = None) -> bool:
        """Whether an id or a file's name holds one, as `smith-01` and `AnnSmith` do.

        A part that is short, or an ordinary word too, counts only in the ids of its `participant`.
        """
        row = self._participants.find(participant) if participant else None
        own = name_forms(row) if row else set()
        words = [_plain(word) for word in _words(_split_capitals(text))]
        parts = [word for word in words if word[2:] and word not in name_words.ORDINARY]
        parts += (
            piece
            for word in words
            for piece in _pieces(word, SHORTEST_INSIDE, 24)
            if piece not in name_words.ORDINARY
        )
        return (
            any(f"part {word}" in own for word in words)
            or any(self._knows(f"{form} {part}") for part in parts for form in ("part", "whole"))
            or self.whole_in(text)
        )

    def whole_in(self, text: str) -> bool:
        """Whether it has two or more parts of one name together, in any case or script."""
        if not self._forms and not self._hashes:
            return False
        words = _words(_split_capitals(text))
        # Chinese and Korean are transliterated a syllable a word.
        plain = [
            _plain(each) for word in words for each in (word if _is_syllable(word) else [word])
        ]
        runs = (
            "".join(plain[start : start + length])
            for start in range(len(plain))
            for length in range(1, LONGEST_NAME + 1)
        )
        unspaced = (_pieces(word, 2, LONGEST_UNSPACED) for word in words if not _is_cased(word))
        return any(self._knows(f"whole {run}") for run in runs) or any(
            self._knows(f"inside {piece}") for pieces in unspaced for piece in pieces
        )

    def in_speech(self, text: str) -> bool:
        """Whether it has a whole name, or a part that is used as a name.

        So "the green cup" is no mention of Ms Green, and "ask Green" is one.
        """
        if self.whole_in(text):
            return True
        tokens = [
            "".join(run) for _, run in groupby(normalize("NFKC", f". {text} "), key=_is_letter)
        ]
        for at in range(1, len(tokens) - 1, 2):
            word, plain = tokens[at], _plain(tokens[at])
            # Many languages add an ending to a name, or change its last letter.
            stems = [plain[:-cut] + end for cut in (1, 2) for end in ("", "a") if plain[cut + 3 :]]
            is_exact = self._knows(f"part {plain}")
            if not is_exact and not any(self._knows(f"part {stem}") for stem in stems):
                continue
            before = _plain(tokens[at - 2]) if at > 1 else ""
            is_first = bool(re.search(r"[.?!]\W*\s", tokens[at - 1]))
            is_capital, is_plain = word[0].isupper(), plain not in name_words.ORDINARY
            if before in name_words.TITLES or (is_capital and not is_first):
                return True
            is_called = is_capital and tokens[at + 1].startswith(",")
            is_placed = is_capital or before in name_words.BEFORE_PEOPLE or at == 1
            if is_exact and (is_called or (is_plain and (is_placed or tokens[at + 1] in "'’"))):
                return True
        return False

    def _look_up(self, form: str) -> bool:
        return form in self._forms or bool(
            self._hashes and hashed_name(form, self._salt) in self._hashes
        )


def _words(text: str) -> list[str]:
    """Runs of letters, split where a script with capitals meets one without."""

    def script(character: str) -> int:
        return _is_letter(character) and 1 + _is_cased(character)

    return ["".join(run) for kind, run in groupby(normalize("NFKC", text), key=script) if kind]


@lru_cache(1 << 16)
def _plain(word: str) -> str:
    """In Latin letters with no accents or capitals, as ids and transcripts often spell a name."""
    return re.sub("[^a-z]", "", anyascii(word).lower())


def _split_capitals(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)


def _pieces(word: str, shortest: int, longest: int) -> Iterator[str]:
    for length in range(shortest, min(longest, len(word)) + 1):
        yield from (word[start : start + length] for start in range(len(word) - length + 1))


def _is_letter(character: str) -> bool:
    return category(character)[0] in "LM"


def _is_cased(word: str) -> bool:
    return word.lower() != word.upper()


def _is_syllable(word: str) -> bool:
    """Whether it begins with a Chinese character or a Korean syllable."""
    return "\u3400" <= word[0] <= "\ud7a3"
