"""OWL-ViT and OWLv2 as Deixis backbones that offer candidate boxes, and the ready model."""

from typing import Annotated, Any

from pydantic import Field, PositiveInt, model_validator

from deixis import Checkpoint, Component, Options, hookimpl
from deixis.plugins import Part
from deixis.spec import ModelSection, Slot

CONTRACT_VERSION = 1


class OwlVitOptions(Options):
    model: Checkpoint = "google/owlvit-base-patch32"
    """An OWL-ViT or OWLv2 detector, such as `google/owlv2-base-patch16-ensemble`, or a folder."""
    candidates: PositiveInt = 48
    """How many boxes are offered, and cached, for each text."""
    size_px: PositiveInt | None = None
    """The side of the square that the detector sees; by default, the one it was trained on.
    For OWL-ViT that is 768, and 512 is the fast setting."""


class ReadyOptions(ModelSection):
    """OWL-ViT's candidates, chosen among by the `select` head's rules."""

    backbone: Annotated[Part, Slot("backbone", "owlvit")] = Field(default={}, validate_default=True)
    """What offers the candidate boxes."""
    residual: Annotated[Part, Slot("residual", "none")] = Field(default={}, validate_default=True)
    """It has an effect only after training."""
    head: Annotated[Part, Slot("head", "select")] = Field(default={}, validate_default=True)
    """What chooses among the detector's boxes."""
    detector: str | dict[str, Any] | None = Field(default=None, exclude=True)
    """Another detector in place of OWL-ViT: a checkpoint such as
    `IDEA-Research/grounding-dino-tiny`, or a plugin's. It sets `backbone`."""

    @model_validator(mode="before")
    @classmethod
    def _a_detector_is_the_backbone(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("detector") is None:
            return given
        if given.get("backbone"):
            raise ValueError("`detector` takes the place of `backbone`. Give only one of them.")
        return given | {"backbone": {"use": "detector", "detector": given["detector"]}}


@hookimpl
def deixis_predictors() -> list[Component]:
    return [
        Component(
            "ready",
            "deixis.learn.assembled:Assembled",
            ReadyOptions,
            summary="Finds objects by words, pointing and gaze, with no training.",
            needs=("trainer",),
        )
    ]


@hookimpl
def deixis_backbones() -> list[Component]:
    return [
        Component(
            "owlvit",
            "deixis_owlvit.backbone:OwlVit",
            OwlVitOptions,
            summary="An open-vocabulary detector, OWL-ViT or OWLv2, that offers candidate boxes.",
            offers=("candidates",),
        )
    ]
