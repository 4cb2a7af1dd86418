"""The `record` section."""

from typing import Annotated

from pydantic import Field

from deixis.plugins.options import Options
from deixis.plugins.part import Part
from deixis.spec.slots import Slot


class RecordSection(Options):
    """The rig that `deixis record` drives."""

    sensors: dict[str, Annotated[Part, Slot("sensor")]] = Field(min_length=1)
    """Each sensor under the name that its streams will carry."""
