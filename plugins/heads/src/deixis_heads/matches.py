"""The columns of scores that the `select` head reads from a detector's candidates."""

from torch import Tensor

from deixis_heads.expressions import Expression
from deixis_heads.things import ARM, ESSENTIAL_NAMES, NAMES

__all__ = ["ESSENTIAL_NAMES", "MATCHES", "NAMES", "PHRASES", "phrases_of"]

PHRASES = ("text", "subject", "noun", "landmark", "second_landmark", "excluded")
"""The parts of an expression that a detector is asked about."""

MATCHES = (*PHRASES[:4], "anything", *PHRASES[4:], "pointable", "body")
"""Each is a logit. `anything` is for being any object, and stands in for a phrase that is blank.
`pointable` is for the things that people point at, and `body` for a person's parts and clothes.
A backbone may stop after any column, and its last one then stands in for the rest.
After them all, it may give a logit for each of `NAMES`."""


def phrases_of(said: Expression) -> tuple[str, ...]:
    """In the order of `PHRASES`."""
    excluded = "".join(each.subject or each.landmark for each in said.excluded)
    return said.description, said.subject, said.noun, said.landmark, said.second_landmark, excluded


def name_logits(scores: Tensor) -> Tensor | None:
    """(..., NAMES) from candidates' scores; None if the backbone gives none."""
    return scores[..., len(MATCHES) :] if scores.shape[-1] == len(MATCHES) + len(NAMES) else None


def arm_logits(names: Tensor) -> Tensor:
    """How much each box looks like a whole arm, from its logits (..., NAMES)."""
    return names[..., [NAMES.index(name) for name in ARM]].mean(dim=-1)
