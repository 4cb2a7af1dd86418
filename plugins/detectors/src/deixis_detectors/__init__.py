"""The `detector` backbone, which makes candidates of any detector's boxes, and the `transformers`
detector, which runs Grounding DINO, OWLv2, DETR and the like by name."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveInt, field_validator

from deixis import Checkpoint, Component, Options, hookimpl
from deixis.plugins import Part
from deixis.spec import Slot

CONTRACT_VERSION = 1


class TransformersOptions(Options):
    model: Checkpoint = "IDEA-Research/grounding-dino-tiny"
    """A detector for transformers, open-vocabulary or with fixed classes, or its folder."""
    threshold: float | None = Field(default=None, gt=0, lt=1)
    """The score from which a match is more often right than wrong. By default it is 0.1 for
    OWL-ViT and OWLv2, 0.3 for other open-vocabulary detectors, and 0.5 for fixed classes."""


class DetectorOptions(Options):
    detector: Annotated[Part, Slot("detector", "transformers")] = Field(
        default={}, validate_default=True
    )
    """What finds the boxes. A name with a slash is the `model` of `transformers`."""
    candidates: PositiveInt = 48
    """How many boxes are offered, and cached, for each text."""

    @field_validator("detector", mode="before")
    @classmethod
    def _a_checkpoint_needs_no_mapping(cls, given: Any) -> Any:
        is_checkpoint = isinstance(given, str) and ("/" in given or "\\" in given)
        return {"model": given} if is_checkpoint else given

    def checkpoints(self) -> list[Path | str]:
        return self.detector.options.checkpoints()


@hookimpl
def deixis_backbones() -> list[Component]:
    return [
        Component(
            "detector",
            "deixis_detectors.backbone:DetectorBackbone",
            DetectorOptions,
            summary="Offers the boxes of any detector as candidates.",
            offers=("candidates",),
        )
    ]


@hookimpl
def deixis_detectors() -> list[Component]:
    return [
        Component(
            "transformers",
            "deixis_detectors.pretrained:TransformersDetector",
            TransformersOptions,
            summary="Any detector that transformers runs, such as Grounding DINO, OWLv2 or DETR.",
        )
    ]
