"""What people, and models on their behalf, say about interactions. See docs/labels.md.

Nothing here is in session time, which moves when a session is synchronised again.
"""

import json
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Final, Generic, Literal, Self, TypeVar

from filelock import FileLock
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config

from deixis.kit.digests import digest_file
from deixis.kit.errors import InputError, problems_of
from deixis.kit.files import read_json, write_json
from deixis.samples import Box, Perspective

T = TypeVar("T")

VERSION: Final = 1

Author = Literal["person", "model", "simulator"]
"""`model` marks a proposal that nobody has confirmed; `simulator`, a simulated rig's truth."""

Status = Literal["accepted", "rejected", "withheld"]


@dataclass(frozen=True)
class Moment:
    """A raw time of one stream."""

    stream: str
    time_ns: Annotated[int, Field(gt=-(2**63), lt=2**63)]
    lap: int = 0
    """How often the stream's time had gone backward, after which the same times come again."""


@dataclass(frozen=True)
class Edit(Generic[T]):
    value: T
    by: Author = "person"


@dataclass(frozen=True)
class BoxLabel:
    """The object in one frame. The frame's stream is the view."""

    frame: Moment
    box_px: Box
    by: Author = "person"
    source: str = ""
    """Where it came from, if that is worth knowing: the model that proposed it, or a tool."""

    def __post_init__(self) -> None:
        if not Box(*self.box_px).area > 0:
            raise ValueError(f"the box {list(self.box_px)} is empty; give x1, y1, x2, y2")


@dataclass(frozen=True)
class Label:
    """All that was said about one interaction. What is None is left as it was derived."""

    revision: int = 0
    """How often this label had been saved when it was read."""
    seen: tuple[Moment, Moment] | None = None
    """The bounds that the segmenter gave at the last save, to tell later if they have moved."""
    status: Edit[Status] | None = None
    transcript: Edit[str] | None = None
    bounds: Edit[tuple[Moment, Moment]] | None = None
    canonical: Edit[tuple[Moment, ...]] | None = None
    perspective: Edit[Perspective] | None = None
    boxes: tuple[BoxLabel, ...] = ()

    def with_box(self, box: BoxLabel) -> Self:
        """Sets the box of its frame. A proposal never replaces what a person drew."""
        old = next((each for each in self.boxes if each.frame == box.frame), None)
        if old and old.by != "model" and box.by == "model":
            return self
        return replace(self, boxes=(*(each for each in self.boxes if each is not old), box))


class Conflict(InputError):
    """Someone else saved the label after it was read. `current` is theirs."""

    def __init__(self, interaction: str, current: Label) -> None:
        super().__init__(f"{interaction} was changed elsewhere in the meantime. Reload it.")
        self.current = current


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
@dataclass(frozen=True)
class _File:
    version: Literal[1]
    participant: str
    interactions: dict[str, Label] = field(default_factory=dict)


_FILE = TypeAdapter(_File)


@dataclass(frozen=True)
class LabelFile:
    """One session's labels."""

    path: Path
    participant: str

    def digest(self) -> str | None:
        return digest_file(self.path) if self.path.exists() else None

    def read(self) -> dict[str, Label]:
        """By interaction id. Raises `InputError` for a file that was edited into nonsense."""
        if not self.path.exists():
            return {}
        try:
            written = json.loads(self.path.read_bytes(), object_pairs_hook=self._each_once)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.path}: not JSON ({error}).") from None
        version = written.get("version") if isinstance(written, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise InputError(f"{self.path}: written by a newer Deixis. Upgrade to read it.")
        file = self._checked(written)
        if file.participant != self.participant:
            raise InputError(
                f'{self.path}: these labels are of "{file.participant}", but the session is of '
                f'"{self.participant}". Move the file away.'
            )
        return file.interactions

    def save(self, interaction: str, label: Label) -> Label:
        """Writes the label under its next revision, or raises `Conflict` if it is out of date."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(".lock")):
            labels = self.read()
            if (current := labels.get(interaction, Label())).revision != label.revision:
                raise Conflict(interaction, current)
            labels[interaction] = replace(label, revision=label.revision + 1)
            file = _File(VERSION, self.participant, dict(sorted(labels.items())))
            written = _FILE.dump_python(file, mode="json", exclude_none=True, warnings=False)
            saved = self._checked(written).interactions[interaction]
            write_json(self.path, written)
        return saved

    def _each_once(self, pairs: list[tuple[str, object]]) -> dict[str, object]:
        """After two people's files are merged, JSON would silently keep the last of two labels."""
        if len(found := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f'{self.path}: "{key}" is given twice. Keep one.')
        return found

    def _checked(self, written: object) -> _File:
        try:
            return _FILE.validate_python(written)
        except ValidationError as error:
            raise InputError(*problems_of(error, f"{self.path}: ")) from None


def label_files(folder: Path, participant: str) -> list[Path]:
    """The files with this participant's labels, also those whose session is gone."""

    def names_them(file: Path) -> bool:
        try:
            return bool(read_json(file)["participant"] == participant)
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{file}: can't tell whose labels these are. Mend it.") from None

    return [file for file in sorted(folder.glob("*.json")) if names_them(file)]
