"""What every trainer's options have, and every tuner's."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from deixis.plugins.options import Options
from deixis.plugins.part import Part
from deixis.spec.slots import Slot


class TunerOptions(Options):
    """The options that every tuner has."""

    lr: PositiveFloat = 1e-5
    """The peak learning rate of the backbone's tuned parameters."""


class TrainOptions(Options):
    """The options that every trainer has."""

    epochs: NonNegativeInt = 10
    """Passes over the training samples; 0 evaluates the model untrained."""
    batch_size: PositiveInt = 32
    """Samples in one step, on each device."""
    lr: PositiveFloat = 1.5e-4
    """The peak learning rate."""
    seed: int = Field(default=33, ge=0, lt=2**32)
    """Fixes the first weights, the order of the samples and dropout."""
    tune: Annotated[Part, Slot("tuner")] | None = None
    """Which part of the backbone is trained too: `last-layers` or `lora`. By default none is."""

    def is_follower(self) -> bool:
        """Whether this process only lends its device to a leader, which saves and reports."""
        return False
