"""The `study` and `release` sections."""

from pathlib import Path
from typing import Literal

from pydantic import ConfigDict

from deixis.plugins.options import Options, SpecPath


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


class ReleaseSection(Options):
    """What exports do to real sessions."""

    faces: Literal["blur", "keep"] = "blur"
    """`keep` leaves the faces in accepted interactions, unless `face_consent` says no."""
