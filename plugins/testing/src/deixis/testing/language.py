"""The language contract as a check."""

from deixis.contracts.language import Language, Question
from deixis.predictions import Alternative
from deixis.samples import Box

__all__ = ["QUESTION", "check_language"]

QUESTION = Question(
    "the cup",
    "The left one or the right one?",
    (
        Alternative(0.5, Box(0.7, 0.5, 0.8, 0.7), label="the right one"),
        Alternative(0.4, Box(0.2, 0.5, 0.3, 0.7), label="the left one"),
    ),
)
"""A question to try a language's replies on."""


def check_language(language: Language, yes: str, no: str) -> None:
    """`yes` and `no` are those words in this language."""
    for text in (yes, no, "?", "x " * 500, "これ (\\"):
        words = text.split()
        places = [reference.word for reference in language.references(words)]
        assert places, "any words must give a reference"
        assert places == sorted({*places} & {*range(len(words))}), "each needs a word, in order"
    for text in ("", "?", "x " * 500, "これ (\\"):
        reply = language.reply(text, QUESTION)
        assert reply is None or {*reply.kept} <= {0, 1}, "a reply must keep only given objects"
    for text, kept in ((yes, (0,)), (no, (1,))):
        reply = language.reply(text, QUESTION)
        assert reply, f'"{text}" must be a reply'
        assert reply.kept == kept, f'"{text}" must be about the first object'
