"""`session.json`: who was recorded, with which devices, and where each stream lies."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from deixis.kit.errors import InputError, problems_of
from deixis.kit.files import read_json, whole

MANIFEST = "session.json"
FORMAT_VERSION = 1


class _Entry(BaseModel):
    model_config = ConfigDict(defer_build=True)


class StreamEntry(_Entry):
    device: str
    name: str
    kind: str
    clock: str
    rate_hz: float | None = None
    required: bool = True
    details: dict[str, Any] = {}
    folder: str = Field(pattern=r"^(streams|probes)/\w[\w.~-]*$")
    superseded: bool = False
    dropped: int = 0
    """How many items the recorder had no room for."""


class DeviceEntry(_Entry):
    use: str
    """The sensor or importer that it came from."""
    options: dict[str, Any] = {}
    details: dict[str, Any] = {}
    simulated: bool | None = Field(default=None, exclude_if=lambda known: known is None)
    """Whether its sensor made its data up. Imports and older sessions don't say."""


class ImportEntry(_Entry):
    importer: str
    digest: str
    options: dict[str, Any] = {}
    devices: list[str]
    lacks: list[str] = []
    chapter_ns: int | None = Field(default=None, exclude_if=lambda start_ns: start_ns is None)
    """When the source starts on its device's clock, if it is a chapter of a take."""


class Manifest(_Entry):
    format: int = FORMAT_VERSION
    id: str
    participant: str
    condition: str | None = None
    environment: str | None = None
    simulated: bool = False
    started_unix_ns: int | None = None
    """The wall clock at `started_host_ns`. Neither is known of an imported session."""
    started_host_ns: int | None = None
    ended: str | None = None
    """Why it ended; None while it is being recorded, or if the recorder was killed."""
    problems: list[str] = []
    devices: dict[str, DeviceEntry] = {}
    streams: list[StreamEntry] = []
    imports: list[ImportEntry] = []

    def is_simulated(self, device: str) -> bool:
        """One simulated sensor marks a session as simulated, though real ones may have run too.

        Of the devices that don't say, only the built-in rig's are known to be, and those that a
        program wrote into a simulated session with no sensor.
        """
        entry = self.devices[device]
        if entry.simulated is not None:
            return entry.simulated
        return self.simulated and entry.use in ("simulated", "")

    def save(self, folder: Path) -> None:
        with whole(folder / MANIFEST) as draft, draft.open("w", encoding="utf-8") as file:
            file.write(self.model_dump_json(indent=2) + "\n")
            file.flush()
            if not self.simulated:
                os.fsync(file.fileno())


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        lack = f"it has no {MANIFEST}" if folder.is_dir() else "no such folder"
        lack = "it is a file, and a session is a folder" if folder.is_file() else lack
        raise InputError(f"{folder} is not a session: {lack}.")
    try:
        written = read_json(path)
        if written["format"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {written['format']}, and this Deixis reads up to "
                f"{FORMAT_VERSION}. Upgrade Deixis."
            )
        return Manifest.model_validate(written)
    except ValidationError as error:
        cause = next(problems_of(error))
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = f"{type(error).__name__}: {error}"
    raise InputError(f"{path} is damaged ({cause}). Restore it from a copy.")
