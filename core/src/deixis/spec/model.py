"""The `model` and `features` sections, and the hook that makes the assembled model a predictor."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from deixis.plugins.component import Component
from deixis.plugins.hooks import hookimpl
from deixis.plugins.options import Options
from deixis.plugins.part import Part
from deixis.spec.slots import Slot


class ModelSection(Options):
    """A frozen backbone, then a residual, then a head."""

    backbone: Annotated[Part, Slot("backbone", "dual-encoder")] = Field(
        default={}, validate_default=True
    )
    """The frozen encoder of images and texts."""
    residual: Annotated[Part, Slot("residual", "mures")] = Field(default={}, validate_default=True)
    """What reinforces the projected features."""
    head: Annotated[Part, Slot("head", "box")] = Field(default={}, validate_default=True)
    """What turns the features into an answer."""
    blind: bool = False
    """Show the backbone a blank image for every sample, to learn what text alone achieves."""

    def checkpoints(self) -> list[Path | str]:
        return self.backbone.options.checkpoints()

    def label(self, name: str) -> str:
        parts = (self.backbone, self.residual, self.head)
        return ", ".join([*(part.label for part in parts), *["blind"] * self.blind])

    @property
    def short_label(self) -> str:
        return f"{self.backbone.name}, {self.residual.label}, {self.head.name}"


class FeaturesSection(Options):
    """How the frozen backbone is run."""

    cache: bool = True
    """Encode each distinct image and text once. Off, the backbone runs at every step."""
    batch_size: PositiveInt = 16
    """How many images or texts the backbone takes at once."""
    device: str = "auto"
    """A torch device such as `cpu` or `cuda:1`; `auto` takes a GPU if there is one."""
    precision: Literal["float32", "bfloat16"] = "float32"
    """The backbone's arithmetic. Features are stored as float16 either way."""


@hookimpl
def deixis_predictors() -> list[Component]:
    return [
        Component(
            "assembled",
            "deixis.learn.assembled:Assembled",
            ModelSection,
            summary="A frozen backbone, then a residual, then a head.",
            needs=("trainer",),
        )
    ]
