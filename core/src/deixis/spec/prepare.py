"""The `prepare` section."""

from typing import Annotated, Any

from pydantic import Field, ValidationInfo, model_validator

from deixis.plugins.options import Options
from deixis.plugins.part import Part
from deixis.spec.slots import Slot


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
