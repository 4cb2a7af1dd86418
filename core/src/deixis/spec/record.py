"""The `record` section."""

from typing import Annotated

from pydantic import Field, field_validator

from deixis.kit.errors import InputError
from deixis.kit.files import check_name
from deixis.plugins.options import Options
from deixis.plugins.part import Part
from deixis.spec.slots import Slot


class RecordSection(Options):
    """The rig that `deixis record` drives."""

    sensors: dict[str, Annotated[Part, Slot("sensor")]] = Field(min_length=1)
    """Each sensor under the name that its streams will carry."""
    participants: Annotated[int, Field(ge=1, le=10_000)] | list[str] = 1
    """Whom `deixis run` records with a simulated rig: their ids, or a count (P01, P02, ...)."""
    planned_minutes: float = Field(15, gt=0)
    """How long a take may be. Recording doesn't start unless the disk has room for it."""
    reserve_gb: float = Field(0.5, ge=0)
    """Recording stops when the disk has only this much left."""
    queue_mb: float = Field(256, gt=0)
    """How much of a sensor's data may wait for a slow disk before frames are dropped."""
    start_timeout_s: float = Field(30, gt=0)
    """How long a sensor may take to open, to deliver on every required stream, and to stop."""
    hang_timeout_s: float = Field(5, gt=0)
    """A sensor that hangs for this long is restarted."""

    @field_validator("sensors")
    @classmethod
    def _named_for_folders(cls, sensors: dict[str, Part]) -> dict[str, Part]:
        try:
            return {check_name(name, "sensor"): part for name, part in sensors.items()}
        except InputError as error:
            raise ValueError(str(error)) from None
