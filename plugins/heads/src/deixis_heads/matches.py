"""The columns of scores that the `select` head reads from a detector's candidates."""

from deixis_heads.expressions import Expression

__all__ = ["MATCHES", "PHRASES", "phrases_of"]

PHRASES = ("text", "subject", "noun", "landmark", "second_landmark", "excluded")
"""The parts of an expression that a detector is asked about."""

MATCHES = (*PHRASES[:4], "anything", *PHRASES[4:], "pointable", "body")
"""Each is a logit. `anything` is for being any object, and stands in for a phrase that is blank.
`pointable` is for the things that people point at, and `body` for a person's parts and clothes.
A backbone may stop after any column, and its last one then stands in for the rest."""


def phrases_of(said: Expression) -> tuple[str, ...]:
    """In the order of `PHRASES`."""
    excluded = "".join(each.subject or each.landmark for each in said.excluded)
    return said.description, said.subject, said.noun, said.landmark, said.second_landmark, excluded
