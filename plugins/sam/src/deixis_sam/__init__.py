"""The `sam` masker: Meta's SAM 2.1, run on a small crop around what it is asked for."""

from pydantic import Field

from deixis import Checkpoint, Component, Options, hookimpl

CONTRACT_VERSION = 1


class SamOptions(Options):
    model: Checkpoint = "facebook/sam2.1-hiera-tiny"
    """A SAM 2 or 2.1 checkpoint for transformers, or its folder."""
    size_px: int = Field(default=224, ge=64, le=1024, multiple_of=32)
    """The side of the square that a crop is scaled to. SAM pads it to a multiple of 224."""


@hookimpl
def deixis_maskers() -> list[Component]:
    summary = "Outlines the object in a box or at a point, with SAM 2.1."
    return [Component("sam", "deixis_sam.masker:SamMasker", SamOptions, summary=summary)]
