"""Reads English with a grammar: what the speaker wants, and how each object is described.

    "Pick up the second cup from my left, next to the lamp, not the red one"
    a request to "pick up": subject "cup", sides {"x": -1}, ordinal 2, perspective "speaker",
    "near" the "lamp", excluded: colours ("red",)

A detector matches names well, and ignores "not" and words of place. So a backbone is asked about
the names, and a head works out the rest.

The text goes through `words`, `grammar`, `clauses` and `sentences`. Each object in it goes through
`things` and `phrases`.
"""

from deixis_heads.expressions.phrases import Expression
from deixis_heads.expressions.sentences import parse, read_sentence
from deixis_heads.expressions.vocabulary import COLOURS, Axis, Relation

__all__ = ["COLOURS", "Axis", "Expression", "Relation", "parse", "read_sentence"]
