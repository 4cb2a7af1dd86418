"""What people, and models on their behalf, say about interactions. See docs/reference/labels.md.

Nothing here is in session time, which moves when a session is synchronised again.
"""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from math import isfinite
from pathlib import Path
from typing import Annotated, Final, Generic, Literal, Self, TypeVar

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config

from deixis.kit.digests import digest, digest_file
from deixis.kit.errors import InputError, problems_of
from deixis.kit.files import file_lock, read_json, write_json
from deixis.kit.withdrawals import participant_key
from deixis.samples import Box, Perspective

T = TypeVar("T")

VERSION: Final = 2
"""Version 1 lacks `added`, `merged_into`, `cues` and `blur`, and is otherwise the same."""
LOCK = ".lock"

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
        _check_box(self.box_px)


@dataclass(frozen=True)
class CueLabel:
    """A person's correction of the cues in one frame. It wins over any tracker."""

    frame: Moment
    ray_px: tuple[float, float, float, float] | Literal["none"] | None = None
    """The pointing ray, from x0, y0 through x1, y1; `none` if nobody points."""
    speaker_px: Box | None = None
    """Around the speaker, who is then followed through the interaction in this view."""

    def __post_init__(self) -> None:
        if self.speaker_px:
            _check_box(self.speaker_px)
        if isinstance(self.ray_px, tuple) and self.ray_px[:2] == self.ray_px[2:]:
            raise ValueError(f"the ray {list(self.ray_px)} has no direction; give x0, y0, x1, y1")


@dataclass(frozen=True)
class BlurRegion:
    """A part of one video that exports blur throughout the interaction."""

    view: str
    """The video stream's name, such as `exo.color`."""
    box_px: Box

    def __post_init__(self) -> None:
        _check_box(self.box_px)


def _check_box(box_px: Box) -> None:
    if not all(map(isfinite, box_px)):
        raise ValueError(f"the box {list(box_px)} isn't finite")
    if not Box(*box_px).area > 0:
        raise ValueError(f"the box {list(box_px)} is empty; give x1, y1, x2, y2")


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
    recording: dict[str, str] | None = None
    """The checksum of each video and sound that was seen. Saving fills it in."""
    added: bool = False
    """Made by adding, splitting or merging: it exists by `bounds`, whatever is segmented."""
    merged_into: str | None = None
    """The id of the interaction that this one has become a part of."""
    cues: tuple[CueLabel, ...] = ()
    blur: tuple[BlurRegion, ...] = ()

    @property
    def is_empty(self) -> bool:
        return self == Label(self.revision)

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
    version: Literal[1, 2]
    participant: str
    interactions: dict[str, Label] = field(default_factory=dict)
    replaced: dict[str, Label] | None = None
    """Labels of another recording that were saved over, by `<interaction>~<revision>`."""


_FILE = TypeAdapter(_File)


@dataclass(frozen=True)
class LabelFile:
    """One session's labels."""

    path: Path
    participant: str
    recording: dict[str, str] | None = None
    """What the labels that name no recording are about."""

    def digest(self) -> str | None:
        return digest(digest_file(self.path), self.recording) if self.path.exists() else None

    def read(self) -> dict[str, Label]:
        """By interaction id. Raises `InputError` for a file that was edited into nonsense."""
        return self._read().interactions

    def save(self, labels: Mapping[str, Label], keeping: Collection[str] = ()) -> None:
        """Writes each under its next revision, or raises `Conflict` if one is out of date.

        The earlier labels of the interactions in `keeping` stay in the file, unused.
        """
        with file_lock(self.path.with_name(LOCK)):
            file = self._read()
            saved, replaced = file.interactions, file.replaced or {}
            for name, label in labels.items():
                if (current := saved.get(name, Label())).revision != label.revision:
                    raise Conflict(name, current)
                if name in keeping:
                    replaced[f"{name}~{current.revision}"] = current
                saved[name] = replace(label, revision=label.revision + 1)
            file = _File(VERSION, self.participant, dict(sorted(saved.items())), replaced or None)
            written = _FILE.dump_python(file, mode="json", exclude_none=True, warnings=False)
            for label in (*written["interactions"].values(), *written.get("replaced", {}).values()):
                for key in ("added", "cues", "blur"):  # few labels have these
                    if not label[key]:
                        del label[key]
            self._checked(written)
            write_json(self.path, written, durable=True)

    def _read(self) -> _File:
        if not self.path.exists():
            return _File(VERSION, self.participant)
        try:
            written = json.loads(self.path.read_bytes(), object_pairs_hook=self._each_once)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.path}: not JSON ({error}).") from None
        version = written.get("version") if isinstance(written, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise InputError(f"{self.path}: written by a newer Deixis. Upgrade to read it.")
        file = self._checked(written)
        if participant_key(file.participant) != participant_key(self.participant):
            raise InputError(
                f'{self.path}: these labels are of "{file.participant}", but the session is of '
                f'"{self.participant}". Move the file away.'
            )
        for name, label in file.interactions.items():
            if label.recording is None and not label.is_empty:
                file.interactions[name] = replace(label, recording=self.recording)
        return file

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


def owner_of(file: Path) -> str | None:
    """The participant that a label file names; None if it can't be told."""
    try:
        return str(read_json(file)["participant"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
