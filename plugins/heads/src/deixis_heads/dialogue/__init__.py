"""The `english` language: what a sentence asks for, and replies to a question."""

from collections.abc import Sequence

from deixis import Options
from deixis.contracts.language import Language, Question, Reference, Reply, Sentence
from deixis_heads.dialogue.replies import read_reply
from deixis_heads.expressions import read_sentence


class English(Language):
    def __init__(self, options: Options) -> None:
        pass

    def read(self, text: str) -> Sentence:
        return read_sentence(text)

    def references(self, words: Sequence[str]) -> list[Reference]:
        text = " ".join(words)
        mentions = read_sentence(text).mentions
        places = [each.word for each in mentions]
        if len(mentions) > 1 and places == sorted(set(places)):
            return [Reference(each.text, each.word) for each in mentions]
        return [Reference(text, min(places, default=len(words) // 2))]

    def reply(self, text: str, question: Question) -> Reply | None:
        return read_reply(text, question)
