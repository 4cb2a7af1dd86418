"""Takes an English referring expression apart: what is meant, where it lies, and beside what.

    "Pick up the second cup from my left, next to the lamp, not the red one"
    subject "cup", sides {"x": -1}, ordinal 2, perspective "speaker", "near" the "lamp",
    excluded: colours ("red",)

A detector matches names well, and ignores "not" and words of place. So a backbone is asked about
the names, and a head works out the rest. Text that no rule fits is all subject.
"""

from deixis_heads.expressions.phrases import Expression
from deixis_heads.expressions.sentences import parse
from deixis_heads.expressions.vocabulary import COLOURS, Axis, Relation

__all__ = ["COLOURS", "Axis", "Expression", "Relation", "parse"]
