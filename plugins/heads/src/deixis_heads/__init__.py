"""Deixis heads: box regression, multiple choice and candidate selection."""

from pydantic import Field, PositiveInt

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1


class MlpOptions(Options):
    hidden: PositiveInt = 512
    """The width of the hidden layer."""
    dropout: float = Field(default=0.1, ge=0, lt=1)
    """The share of hidden units dropped in training."""


@hookimpl
def deixis_heads() -> list[Component]:
    return [
        Component(
            "box",
            "deixis_heads.box:BoxHead",
            MlpOptions,
            summary="Regresses one box, as in the paper.",
            needs=("boxes",),
        ),
        Component(
            "choice",
            "deixis_heads.choice:ChoiceHead",
            MlpOptions,
            summary="Scores each option together with the question.",
            needs=("choices",),
        ),
    ]
