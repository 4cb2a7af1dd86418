"""The `live` section."""

import math
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    FiniteFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from deixis.plugins.options import Options
from deixis.plugins.part import Part
from deixis.spec.slots import Slot

REPLY_S = 15.0

FrameName = Annotated[str, AfterValidator(lambda name: name.strip().lstrip("/"))]
"""tf ignores a slash at the start."""


class CameraPose(Options):
    """Where the camera is fixed. Its own axes are +X right, +Y down and +Z forward."""

    parent: FrameName | None = None
    """The frame that it is fixed in; by default `live.frame`. From any other, tf leads on."""
    translation_mm: tuple[FiniteFloat, FiniteFloat, FiniteFloat]
    """The position of its lens."""
    rotation_xyzw: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    """The quaternion that turns its axes into the parent's. A level camera that looks ahead on a
    ROS robot has [-0.5, 0.5, -0.5, 0.5]."""

    @field_validator("rotation_xyzw")
    @classmethod
    def _has_unit_length(cls, rotation: tuple[float, ...]) -> tuple[float, ...]:
        if abs((length := math.hypot(*rotation)) - 1) > 0.02:
            raise ValueError(f"a quaternion has the length 1, and this one has {length:.3g}")
        return rotation


class LiveSection(Options):
    """Where the answers of `deixis live` go, in which coordinates, and how it takes replies."""

    sinks: list[Annotated[Part, Slot("sink")]] = Field(default=[], min_length=1)
    """Each gets every answer. By default: `[stdout]`."""
    frame: FrameName | None = None
    """The coordinate frame of 3D points, such as `base_link`; by default the camera's own."""
    camera_pose: CameraPose | None = None
    """For a camera whose pose tf doesn't give."""
    reply_s: float = Field(REPLY_S, ge=0, le=50)
    """For how long after an `ask` an utterance may be its reply. With 0, none is."""
    language: Annotated[Part, Slot("language", "english")] | None = None
    """Reads replies, and finds the references in a sentence; by default `english`."""

    @model_validator(mode="before")
    @classmethod
    def _default_to_stdout(cls, given: Any, info: ValidationInfo) -> Any:
        """Without `deixis-live` there is no such sink, and the other commands must still run."""
        sinks = info.context["registry"].of_kind("sink") if info.context else ()
        if isinstance(given, dict) and any(each.component.name == "stdout" for each in sinks):
            return {"sinks": ["stdout"], **given}
        return given

    @field_validator("sinks", mode="before")
    @classmethod
    def _one_needs_no_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, str | dict) else given

    @model_validator(mode="after")
    def _pose_needs_a_frame(self) -> Self:
        if self.camera_pose and not self.frame:
            raise ValueError("camera_pose needs `frame`, the name of the frame to answer in")
        return self
