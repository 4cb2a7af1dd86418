"""The `model` and `features` sections."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, ValidationInfo, model_validator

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
    """How the frozen backbone and the masker are run."""

    cache: bool = True
    """Encode each distinct image and text once. Off, the backbone runs at every step."""
    batch_size: PositiveInt = 16
    """How many images or texts the backbone takes at once."""
    device: str = "auto"
    """A torch device such as `cpu` or `cuda:1`; `auto` takes a GPU if there is one."""
    engine: Annotated[Part, Slot("engine", "onnx")] | None = None
    """What runs the backbone on a CPU: `onnx` if it is installed, or else `torch`."""
    precision: Literal["auto", "int8", "float16", "bfloat16", "float32"] = "auto"
    """The backbone's arithmetic. `auto` is half precision on an NVIDIA GPU, and int8 on a CPU if
    the engine offers it. Features are stored as float16 in every case."""
    masker: Annotated[Part, Slot("masker", "sam")] | None = None
    """What outlines objects and arms: `sam` if it is installed. It loads when first needed."""

    @model_validator(mode="before")
    @classmethod
    def _default_to_an_installed_masker(cls, given: Any, info: ValidationInfo) -> Any:
        maskers = info.context["registry"].of_kind("masker") if info.context else ()
        if isinstance(given, dict) and any(each.component.name == "sam" for each in maskers):
            return {"masker": "sam", **given}
        return given

    @model_validator(mode="before")
    @classmethod
    def _default_to_an_installed_engine(cls, given: Any, info: ValidationInfo) -> Any:
        engines = info.context["registry"].of_kind("engine") if info.context else ()
        installed = {each.component.name for each in engines}
        if isinstance(given, dict) and given.get("engine") is None:
            default = next((name for name in ("onnx", "torch") if name in installed), None)
            return given | {"engine": default}
        return given

    @property
    def installed_engine(self) -> Part:
        """`engine`, which is None only on a machine without `deixis-learn`."""
        assert self.engine is not None
        return self.engine

    @model_validator(mode="after")
    def _int8_is_on_offer(self) -> Self:
        if self.precision == "int8" and self.engine and "int8" not in self.engine.component.offers:
            raise ValueError(f"the {self.engine.name} engine has no int8. Set `engine: onnx`.")
        if self.precision == "int8" and self.device not in ("auto", "cpu"):
            raise ValueError(f'int8 runs only on the CPU, and the device is "{self.device}".')
        return self
