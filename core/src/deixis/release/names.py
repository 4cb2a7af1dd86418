"""Finds the names from the participants file in ids and transcripts."""

import re
from unicodedata import combining, normalize

from deixis.study.participants import Participants

NAME_COLUMN = re.compile(
    r"((participant|your|full|first|given|middle|last|family|sur|fore)_?)*name(_?\(.*\))?"
)
SHORTEST_PART = 3
_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE_END = re.compile(r"[.?!]\s")


class Names:
    def __init__(self, participants: Participants) -> None:
        self._own = {
            each.id: [
                word
                for column, answer in each.answers.items()
                if NAME_COLUMN.fullmatch(column)
                for word in _words(answer.casefold())
                if len(word) >= SHORTEST_PART
            ]
            for each in (participants.listed or {}).values()
        }
        self._all = {word for words in self._own.values() for word in words}
        self._whole = {f" {' '.join(words)} " for words in self._own.values() if words[1:]}

    def in_id(self, text: str, participant: str) -> bool:
        """Whether an id holds part of this person's name, as `smith-01` and `annsmith` do."""
        own = self._own.get(participant, [])
        return not {*own, "".join(own)}.isdisjoint(_words(text.casefold()))

    def in_speech(self, text: str) -> bool:
        """Whether it has anyone's whole name, or a part that is capitalised within a sentence.

        So "the green cup" is no mention of Ms Green.
        """
        spaced = f" {' '.join(_words(text.casefold()))} "
        inner = (word for each in _SENTENCE_END.split(text) for word in _words(each)[1:])
        return any(name in spaced for name in self._whole) or any(
            word[0].isupper() and word.casefold() in self._all for word in inner
        )


def _words(text: str) -> list[str]:
    """Without accents, which ids and transcripts often spell otherwise."""
    return _WORD.findall("".join(c for c in normalize("NFKD", text) if not combining(c)))
