"""The `prepare` section."""

from typing import Annotated

from pydantic import Field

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
    transcriber: Annotated[Part, Slot("transcriber", "whisper")] | None = Field(
        default={}, validate_default=True
    )
    """Writes down what was said; `null` leaves transcripts empty."""
    audio: str | None = None
    """The stream to transcribe, such as `mic.audio`; by default the first that isn't silent."""
