"""The `english` language: the references in a sentence, and replies to a question."""

from collections.abc import Sequence

from deixis import Options
from deixis.contracts.language import Language, Question, Reference, Reply
from deixis_heads.dialogue.references import references_in
from deixis_heads.dialogue.replies import read_reply


class English(Language):
    def __init__(self, options: Options) -> None:
        pass

    def references(self, words: Sequence[str]) -> list[Reference]:
        return references_in(words)

    def reply(self, text: str, question: Question) -> Reply | None:
        return read_reply(text, question)
