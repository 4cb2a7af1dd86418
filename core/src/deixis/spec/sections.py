"""The top level of a spec."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from deixis.plugins.options import Options
from deixis.plugins.part import Part
from deixis.spec.gestures import GesturesSection
from deixis.spec.live import LiveSection
from deixis.spec.model import FeaturesSection
from deixis.spec.slots import Slot
from deixis.spec.study import PrepareSection, RecordSection, ReleaseSection, StudySection
from deixis.spec.train import TrainOptions

PARTS_HINT = "A backbone, a residual or a head goes in a mapping: `model: {residual: NAME}`."


class DataOptions(Options):
    """What `data` takes besides the options of its dataset."""

    folds: int | Literal["participants"] | None = None
    """Cross-validate: in this many folds of whole groups, or leaving out each participant."""
    final_model: bool = False
    """After the folds, train one more model on everyone. It is the one to use or share."""
    only_consenting: bool = False
    """Leave out the participants who gave no release consent, so that the model may be shared."""

    @field_validator("folds", mode="before")
    @classmethod
    def _two_or_more(cls, folds: Any) -> Any:
        if folds not in (None, "participants") and not (type(folds) is int and folds >= 2):
            raise ValueError(f'expected a number from 2 up, or "participants", not {folds!r}')
        return folds

    @model_validator(mode="after")
    def _final_model_has_scores(self) -> Self:
        if self.final_model and not self.folds:
            raise ValueError(
                "`final_model` leaves nobody to test on, so its scores come from cross-validation. "
                "Add `folds: participants` or `folds: 5`."
            )
        return self


class Sections(Options):
    """A Deixis spec. Every section is optional."""

    study: StudySection = Field(default={}, validate_default=True)
    record: RecordSection | None = None
    prepare: PrepareSection | None = None
    gestures: GesturesSection = Field(default={}, validate_default=True)
    release: ReleaseSection = Field(default={}, validate_default=True)
    data: Annotated[Part, Slot("dataset", common=DataOptions)] | None = None
    """The samples to train and test on."""
    task: Annotated[Part, Slot("task")] | None = None
    """What an answer is. By default it is the one that the model needs."""
    model: Annotated[Part, Slot("predictor", "assembled", hint=PARTS_HINT)] | None = None
    """The predictor and its settings."""
    features: FeaturesSection = Field(default={}, validate_default=True)
    train: Annotated[Part, Slot("trainer", "lightning")] | None = None
    """The trainer and its settings."""
    metrics: list[Annotated[Part, Slot("metric")]] | None = Field(default=None, min_length=1)
    """What every cell and baseline is scored by, in place of the task's usual metrics."""
    compare_to: str | dict[str, Any] | None = None
    """The cell that paired gains are measured from: a swept name, or swept keys and values."""
    reporters: list[Annotated[Part, Slot("reporter")]] = Field(default_factory=list)
    """What presents the results. By default: `[html, csv, latex]`."""
    live: LiveSection = Field(default={}, validate_default=True)
    executor: Annotated[Part, Slot("executor", "local")] = Field(default={}, validate_default=True)
    """Where sessions are prepared, features encoded and cells trained."""
    sweep: dict[str, list[Any]] = Field(default_factory=dict)
    """Dotted keys and the values to try; each combination is a cell."""

    @property
    def trainer(self) -> Part | None:
        """`train`, if the model is one that uses it."""
        return self.train if self.model and "trainer" in self.model.component.needs else None

    @property
    def trains(self) -> bool:
        """Whether the model has a trainer, and epochs to train for."""
        options = self.trainer and self.trainer.options
        return isinstance(options, TrainOptions) and options.epochs > 0

    @field_validator("metrics", "reporters", mode="before")
    @classmethod
    def _one_needs_no_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, str | dict) else given
