"""The file that holds a session's labels, and its earlier versions."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Final, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from deixis.kit.digests import digest, digest_file
from deixis.kit.errors import InputError, problems_of
from deixis.kit.files import file_lock, read_json, write_json
from deixis.kit.withdrawals import participant_key
from deixis.study.annotators import UNNAMED, LabelSets
from deixis.study.label_types import Label

VERSION: Final = 3
"""Each version only added keys, so a file of an earlier one is read as it is."""
LOCK = ".lock"
"""The name of the lock file in a folder of labels."""
RARE_KEYS = ("added", "cues", "blur", "withheld_time", "settled", "settled_over")
"""Few labels have these, so they are written only where they say something."""


class Conflict(InputError):
    """Someone else saved the label after it was read. `current` is theirs."""

    def __init__(self, interaction: str, current: Label) -> None:
        super().__init__(f"{interaction} was changed elsewhere in the meantime. Reload it.")
        self.current = current


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
@dataclass(frozen=True)
class _File:
    version: Literal[1, 2, 3]
    participant: str
    interactions: dict[str, Label] = field(default_factory=dict)
    """The labels of models, and of whoever gave no name."""
    annotators: dict[str, dict[str, Label]] = field(default_factory=dict)
    settled: dict[str, Label] = field(default_factory=dict)
    replaced: dict[str, Label] = field(default_factory=dict)
    """Labels of another recording that were saved over, by `<interaction>~<revision>`."""

    @property
    def sets(self) -> LabelSets:
        return LabelSets(self.interactions, self.annotators, self.settled)


_FILE = TypeAdapter(_File)


@dataclass(frozen=True)
class LabelFile:
    """One session's labels: those that count, or else those of one `annotator`."""

    path: Path
    participant: str
    recording: dict[str, str] | None = None
    """What the labels that name no recording are about."""
    annotator: str | None = None

    def digest(self) -> str | None:
        return digest(digest_file(self.path), self.recording) if self.path.exists() else None

    def stamp(self) -> tuple[int, ...]:
        """Changes with each write, and is quicker than the digest."""
        try:
            facts = self.path.stat()
        except FileNotFoundError:
            return ()
        return facts.st_ino, facts.st_size, facts.st_mtime_ns

    def read(self) -> dict[str, Label]:
        """By interaction id. Raises `InputError` for a file that was edited into nonsense."""
        return self.sets().shown_to(self.annotator)

    def sets(self) -> LabelSets:
        """Everyone's labels, side by side."""
        return self._read().sets

    def save(self, labels: Mapping[str, Label], keeping: Collection[str] = ()) -> None:
        """Writes each under its next revision, or raises `Conflict` if one is out of date.

        The earlier labels of the interactions in `keeping` stay in the file, unused.
        """
        with file_lock(self.path.with_name(LOCK)):
            file = self._read()
            shown = file.sets.shown_to(self.annotator)
            for name, label in labels.items():
                current = shown.get(name, Label())
                if current.revision != label.revision:
                    raise Conflict(name, current)
                if name in keeping:
                    whose = "" if self.annotator in (None, UNNAMED) else f"~{self.annotator}"
                    file.replaced[f"{name}~{current.revision}{whose}"] = current
                file.sets.put(name, label, self.annotator)
            written = _written(replace(file, version=VERSION, participant=self.participant))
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
        for labels in (file.interactions, *file.annotators.values(), file.settled):
            for name, label in labels.items():
                if label.recording is None and not label.is_empty:
                    labels[name] = replace(label, recording=self.recording)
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


def _written(file: _File) -> dict[str, Any]:
    def tidy(labels: dict[str, dict[str, Any]]) -> dict[str, Any]:
        return {
            name: {key: value for key, value in label.items() if value or key not in RARE_KEYS}
            for name, label in sorted(labels.items())
        }

    written = _FILE.dump_python(file, mode="json", exclude_none=True, warnings=False)
    written["annotators"] = {name: tidy(own) for name, own in written["annotators"].items()}
    for key in ("interactions", "settled", "replaced"):
        written[key] = tidy(written[key])
    return {key: value for key, value in written.items() if value or key == "interactions"}


def owner_of(file: Path) -> str | None:
    """The participant that a label file names; None if it can't be told."""
    try:
        return str(read_json(file)["participant"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
