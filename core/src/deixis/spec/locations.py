"""A study's own record of where its data went: `locations.json`, beside `withdrawals.json`.

A folder is noted before anything is written to it, so that a withdrawal finds it after any
interruption. The default folders in the study's own need no note.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from deixis.kit.cache import Cache
from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.files import file_lock, read_json, write_json
from deixis.kit.withdrawals import Withdrawals
from deixis.spec.study import StudySection

RECORD = "locations.json"
CACHE = ".deixis"

Kind = Literal["sessions", "labels", "cache", "output", "export"]
PRECIOUS = ("sessions", "labels")


class Location(BaseModel):
    model_config = ConfigDict(defer_build=True)

    kind: Kind
    path: Path
    noted_in: Path
    """Where this record was then. That tells a study which has moved from a copy of it."""
    participants_file: str
    """Relative to the record. Sessions that go with another file may be of other people."""
    format: str | None = None
    date: str | None = None
    participants: list[str] | None = None
    """The `participant_key` of everyone in an export."""
    draft: str | None = None
    """The name of the folder beside an export in which it is written, until it is complete."""


class LocationsFile(BaseModel):
    model_config = ConfigDict(defer_build=True)

    version: Literal[1] = 1
    study: str = Field(default_factory=lambda: secrets.token_hex(16))
    locations: list[Location] = []
    recordings: dict[str, dict[str, str]] = {}
    """For label files that don't name their recording, by digest: the one first seen with each."""


@dataclass(frozen=True)
class Locations:
    study: StudySection

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        """Those of the study whose files have their default names in this folder."""
        return cls(StudySection.model_validate({}, context={"folder": folder.resolve()}))

    @classmethod
    def of_record(cls, file: Path) -> Self:
        """Those of the study that has this record, whatever its other files are called."""
        stem = file.name.removesuffix(RECORD).removesuffix("-") or "withdrawals"
        names = {"withdrawals": f"{stem}.json"}
        return cls(StudySection.model_validate(names, context={"folder": file.parent}))

    @property
    def home(self) -> Path:
        return self.study.withdrawals.parent.resolve()

    @property
    def file(self) -> Path:
        stem = self.study.withdrawals.stem
        return self.home / (RECORD if stem == "withdrawals" else f"{stem}-{RECORD}")

    @property
    def exists(self) -> bool:
        """Whether there is a study here."""
        return any(map(Path.exists, (self.file, self.study.withdrawals, self.study.participants)))

    def read(self) -> LocationsFile:
        try:
            return LocationsFile.model_validate(read_json(self.file) if self.file.exists() else {})
        except ValueError:
            raise InputError(
                f"{self.file} is damaged, or was written by a newer Deixis. Restore it or upgrade: "
                "without it, a withdrawal would miss exports and outputs."
            ) from None

    @contextmanager
    def editing(self) -> Iterator[LocationsFile]:
        with file_lock(self.file.with_name(f".{self.file.name}.lock")):
            yield (record := self.read())
            written = record.model_dump(mode="json", exclude_none=True)
            write_json(self.file, written, durable=True)

    def identity(self) -> str:
        """The study's secret id, which never changes and is in no export."""
        if not self.file.exists():
            with self.editing():
                pass
        return self.read().study

    def location(self, kind: Kind, path: Path, **facts: object) -> Location:
        origin = {"noted_in": self.file, "participants_file": self._participants_file}
        return Location.model_validate({"kind": kind, "path": path.resolve(), **origin, **facts})

    def note(self, kind: Kind, path: Path) -> None:
        """Call it before anything is written there."""
        location = self.location(kind, path)
        if self._is_default(kind, location.path) or self._holds_no_one:
            return
        if location not in self.read().locations:
            with self.editing() as record:
                record.locations += [location] * (location not in record.locations)

    def folders(self, kind: Kind) -> dict[Path, bool]:
        """Those that exist, each with whether it is surely this study's and no other's."""
        usual = [*self.home.glob("out/*/"), self.home / CACHE, self.home / kind]
        found = {path: True for path in map(Path.resolve, usual) if self._is_default(kind, path)}
        for location in (each for each in self.read().locations if each.kind == kind):
            for path, is_own in self.whereabouts(location):
                found[path] = is_own and found.get(path, True) if kind in PRECIOUS else is_own
        if kind in PRECIOUS:
            found[getattr(self.study, kind).resolve()] = True
        return {path: is_own for path, is_own in sorted(found.items()) if path.is_dir()}

    def whereabouts(self, location: Location) -> Iterator[tuple[Path, bool]]:
        """Where it may be now that the study may have moved, and whether that is the study's."""
        then = location.noted_in.parent
        is_precious = location.kind in PRECIOUS
        is_own = not is_precious or location.participants_file == self._participants_file
        was_inside = location.path.is_relative_to(then)
        moved_along = (self.home / relative(location.path, then)).resolve()
        if was_inside or moved_along != location.path:
            yield moved_along, is_own and (was_inside or not is_precious)
        if not was_inside:
            yield location.path, is_own and not self._has_twin_at(location.noted_in)

    def _has_twin_at(self, record: Path) -> bool:
        """Whether this study was copied from the one with that record, or to it.

        After a move, an unrelated study may begin at the old place. It has another identity.
        """
        if record == self.file or not record.exists():
            return False
        try:
            return bool(read_json(record)["study"] == self.read().study)
        except (OSError, ValueError, LookupError, TypeError):
            return True

    def cache(self, spec_folder: Path, *, note: bool = True) -> Cache:
        """`.deixis` in the study's folder. In any other cache, a folder for this study alone."""
        folder = cache_root(spec_folder)
        if not self._is_default("cache", folder):
            has_identity = self.file.exists() or (note and not self._holds_no_one)
            identity = self.identity() if has_identity else None
            folder /= f"study-{digest(identity, relative(self.file, folder))[:16]}"
            if note:
                self._take_over(folder)
                self.note("cache", folder)
        return Cache(folder, Withdrawals(self.study.withdrawals))

    def _take_over(self, folder: Path) -> None:
        """A study that has moved keeps what it had in a cache that stayed."""
        for earlier, is_own in self.folders("cache").items():
            if is_own and earlier.parent == folder.parent and not folder.exists():
                earlier.rename(folder)

    def _is_default(self, kind: Kind, path: Path) -> bool:
        if self.file.name != RECORD:
            return False
        if kind in PRECIOUS:
            return path == self.home / kind and self._participants_file == "participants.csv"
        return path.parent == self.home / "out" if kind == "output" else path == self.home / CACHE

    @property
    def _participants_file(self) -> str:
        return relative(self.study.participants, self.study.withdrawals.parent)

    @property
    def _holds_no_one(self) -> bool:
        """A spec for a public benchmark may lie in a folder that can't be written to."""
        is_read_only = self.home.exists() and not os.access(self.home, os.W_OK)
        return is_read_only and not self.study.sessions.exists()


def cache_root(spec_folder: Path) -> Path:
    return Path(os.environ.get("DEIXIS_CACHE") or spec_folder / CACHE).resolve()


def relative(path: Path, start: Path) -> str:
    """The way from `start` to `path`, which is all of `path` if that is on another drive."""
    return Path(os.path.relpath(path, start) if path.drive == start.drive else path).as_posix()
