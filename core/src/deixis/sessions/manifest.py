"""`session.json`: who was recorded, with which devices, and where each stream lies."""

import os
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from deixis.errors import InputError
from deixis.files import read_json, whole

MANIFEST = "session.json"
FORMAT_VERSION = 1
NAME = r"[^\W_][\w-]{0,63}"
"""Of a device or stream. It becomes part of a folder's name, on any system."""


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


class ImportEntry(_Entry):
    importer: str
    digest: str
    options: dict[str, Any] = {}
    devices: list[str]
    lacks: list[str] = []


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
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = f"{type(error).__name__}: {error}"
    raise InputError(f"{path} is damaged ({cause}). Restore it from a copy.")


def check_name(name: str, what: str) -> str:
    if not re.fullmatch(NAME, name):
        raise InputError(
            f'"{name}" can\'t name a {what}: use up to 64 letters, digits, "-" and "_", and begin '
            "with a letter or digit."
        )
    return name


def as_name(text: str) -> str:
    """The nearest valid name: `Left cam (2)` gives `Left-cam-2`."""
    return re.sub(r"[^\w-]+", "-", text).strip("-_")[:56] or "unnamed"
