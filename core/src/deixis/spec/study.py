"""The sections about a study: `study`, `record`, `prepare` and `release`."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import ConfigDict, Field, ValidationInfo, field_validator, model_validator

from deixis.kit.errors import InputError
from deixis.kit.files import check_name
from deixis.kit.tables import column_key
from deixis.plugins.options import Options, SpecPath
from deixis.plugins.part import Part
from deixis.spec.slots import Slot

ColumnMeaning = Literal[
    "survey",
    "release_consent",
    "face_consent",
    "voice_consent",
    "release_refusal",
    "face_refusal",
    "voice_refusal",
]


class StudySection(Options):
    """Where a study's own data lies."""

    model_config = ConfigDict(validate_default=True)

    sessions: SpecPath = Path("sessions")
    """The folder of sessions."""
    labels: SpecPath = Path("labels")
    """The folder of people's edits."""
    participants: SpecPath = Path("participants.csv")
    """A table of `id`, `release_consent` and survey answers. It need not exist."""
    withdrawals: SpecPath = Path("withdrawals.json")
    """The ids of those who withdrew, which `deixis withdraw` writes. It need not exist."""
    columns: dict[str, ColumnMeaning] = Field(default_factory=dict)
    """What the participants file's other columns of yes and no mean, by their header: a `survey`
    question, a consent that yes gives, or a refusal that yes makes."""

    @field_validator("columns")
    @classmethod
    def _by_column_key(cls, columns: dict[str, ColumnMeaning]) -> dict[str, ColumnMeaning]:
        keyed = {column_key(header): meaning for header, meaning in columns.items()}
        for column, meaning in keyed.items():
            if (
                column in get_args(ColumnMeaning)
                and column.endswith("_consent")
                and meaning != column
            ):
                raise ValueError(f"the column {column} always means that consent")
        return keyed


class ReleaseSection(Options):
    """What exports do to real sessions."""

    faces: Literal["blur", "keep"] = "blur"
    """`keep` leaves the faces in accepted interactions, unless `face_consent` says no."""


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

    @property
    def is_simulated(self) -> bool:
        """Whether every sensor is."""
        return all("simulated" in part.component.offers for part in self.sensors.values())

    @field_validator("sensors")
    @classmethod
    def _named_for_folders(cls, sensors: dict[str, Part]) -> dict[str, Part]:
        try:
            return {check_name(name, "sensor"): part for name, part in sensors.items()}
        except InputError as error:
            raise ValueError(str(error)) from None


class PrepareSection(Options):
    """How sessions become interactions."""

    synchronizer: Annotated[Part, Slot("synchronizer", "timestamp")] = Field(
        default={}, validate_default=True
    )
    """Maps each clock to session time."""
    segmenter: Annotated[Part, Slot("segmenter", "keystroke")] = Field(
        default={}, validate_default=True
    )
    """Finds the interactions and their canonical moments."""
    tracker: Annotated[Part, Slot("tracker", "pose")] | None = Field(
        default={}, validate_default=True
    )
    """Finds people and pointing in the views that have no skeleton; `null` leaves them out."""
    transcriber: Annotated[Part, Slot("transcriber", "whisper")] | None = Field(
        default={}, validate_default=True
    )
    """Writes down what was said; `null` leaves transcripts empty."""
    audio: str | None = None
    """The stream to transcribe, such as `mic.audio`; by default the first with speech."""

    @model_validator(mode="before")
    @classmethod
    def _track_if_installed(cls, given: Any, info: ValidationInfo) -> Any:
        """A machine that only records or transcribes may well lack the default tracker."""
        trackers = info.context["registry"].of_kind("tracker") if info.context else []
        installed = any(each.component.name == "pose" for each in trackers)
        return given if installed or not isinstance(given, dict) else {"tracker": None} | given
