"""The top level of a spec."""

from typing import Annotated, Any

from pydantic import Field

from deixis.plugins.options import Options
from deixis.plugins.part import Part
from deixis.spec.model import FeaturesSection, ModelSection
from deixis.spec.prepare import PrepareSection
from deixis.spec.record import RecordSection
from deixis.spec.slots import Slot
from deixis.spec.study import StudySection


class Sections(Options):
    """A Deixis spec. Every section is optional."""

    study: StudySection = Field(default={}, validate_default=True)
    record: RecordSection | None = None
    prepare: PrepareSection | None = None
    data: Annotated[Part, Slot("dataset")] | None = None
    """The samples to train and test on."""
    model: ModelSection | None = None
    features: FeaturesSection = Field(default={}, validate_default=True)
    train: Annotated[Part, Slot("trainer", "lightning")] | None = None
    """The trainer and its settings."""
    executor: Annotated[Part, Slot("executor", "local")] = Field(default={}, validate_default=True)
    """Where sessions are prepared, features encoded and cells trained."""
    sweep: dict[str, list[Any]] = Field(default_factory=dict)
    """Dotted keys and the values to try; each combination is a cell."""
