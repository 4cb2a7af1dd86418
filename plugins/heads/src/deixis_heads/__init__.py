"""Deixis heads: box regression, multiple choice and candidate selection."""

from pydantic import Field, NonNegativeInt, PositiveInt

from deixis import Component, Options, SpecPath, hookimpl

CONTRACT_VERSION = 1


class MlpOptions(Options):
    hidden: PositiveInt = 512
    """The width of the hidden layer."""
    dropout: float = Field(default=0.1, ge=0, lt=1)
    """The share of hidden units dropped in training."""


class SelectOptions(Options):
    hidden: PositiveInt = 32
    """The width of the hidden layers."""
    dropout: float = Field(default=0.1, ge=0, lt=1)
    """The share of hidden units dropped in training."""
    mismatches: float = Field(default=0.15, ge=0, le=1)
    """Negative samples for each true one: a text with the wrong image, to teach "absent"."""
    stray_cues: float = Field(default=0.2, gt=0, le=1)
    """The share of rays and gazes taken to say nothing. More makes a wrong cue cost less."""
    alternatives: NonNegativeInt = 4
    """The most other objects that a prediction lists."""
    act_above: float = Field(default=0.75, ge=0, le=1)
    """The score from which the decision is `act`. Below it, the answer comes with a question."""
    zoom: bool = True
    """Whether to encode the region along a ray again, if the person who points is far away or
    wears the camera."""
    exclude: tuple[float, float, float, float] | SpecPath | None = None
    """What is never the answer or the speaker's arm, such as the robot's own arm: a box
    `[x1, y1, x2, y2]` in pixels, or an image of the camera's size that is black elsewhere."""


@hookimpl
def deixis_languages() -> list[Component]:
    summary = "Finds the references in an English sentence, and reads replies to a question."
    return [Component("english", "deixis_heads.dialogue:English", summary=summary)]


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
        Component(
            "select",
            "deixis_heads.select.head:SelectHead",
            SelectOptions,
            summary="Chooses among a detector's boxes by the words, pointing and gaze.",
            needs=("boxes", "candidates"),
            offers=("cues",),
        ),
    ]
