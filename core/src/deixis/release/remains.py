"""What a withdrawal can't or mustn't delete, and so names."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from glob import escape
from pathlib import Path

from deixis.kit.cache import Cache
from deixis.kit.errors import InputError
from deixis.kit.files import is_draft
from deixis.kit.withdrawals import participant_key
from deixis.release import erasing
from deixis.release.erasing import Erasure
from deixis.release.guard import is_output
from deixis.sessions.manifest import MANIFEST, Manifest, read_manifest
from deixis.spec import old_cache
from deixis.spec.loader import Spec
from deixis.spec.locations import CACHE, Locations

SEARCHED_BYTES = 1 << 24
"""Larger files beside the spec aren't searched for the id."""
SEARCHED_DEPTH = 4
TEXTS = (".yaml", ".yml", ".csv", ".tsv", ".json", ".jsonl", ".txt", ".md", ".log", ".html")


def session_folders_of(locations: Locations) -> Iterator[tuple[Path, bool]]:
    """Each with whether it is surely the study's; also the drafts that a kill left."""
    for location in (each for each in locations.read().locations if each.kind == "sessions"):
        for path, _ in locations.whereabouts(location):
            beside = () if path.exists() else path.parent.glob(".*/")
            yield from ((each, False) for each in beside if is_draft(each) and _is_session(each))
    for folder, is_own in locations.folders("sessions").items():
        if _is_session(folder):
            yield folder, is_own
            continue
        # Subfolders on another disk may well be other studies'.
        is_inside = locations.home in folder.parents
        for path in filter(_is_session, _folders_under(folder)):
            yield path, is_own and (is_inside or path.parent == folder)


def origins(path: Path, manifest: Manifest) -> Iterator[str]:
    """Where else a session's recordings are."""
    if importers := ", ".join(dict.fromkeys(each.importer for each in manifest.imports)):
        yield f"The files that {manifest.id} was imported from ({importers})"
    for name, device in manifest.devices.items():
        for key, ids in device.details.items():
            if key.endswith("_ids") and isinstance(ids, list) and ids:
                listed = f"{key.replace('_', ' ')} {', '.join(map(str, ids))}"
                yield f"What {name} ({device.use}) kept of {manifest.id}: {listed}"
    folders = [path, *(path / each.folder for each in manifest.streams)]
    for link in (each for folder in folders for each in folder.glob("*") if each.is_symlink()):
        if link.name not in ("streams", "probes"):
            yield f"{link.resolve()}: {manifest.id} has a link to it"


@dataclass(frozen=True)
class Remains:
    spec: Spec
    spellings: Collection[str]
    sessions: Collection[str]
    """The ids of theirs."""
    erasures: list[Erasure]

    def named(self, outputs: list[Path], caches: list[Cache]) -> Iterator[str]:
        trained = (each.owned_by(None) / name for each in caches for name in ("models", "training"))
        for folder in (*(out / "models" for out in outputs), *trained):
            if any(folder.glob("*")):
                yield f"{folder}: trained weights, which may have learnt from them"
        for out in outputs:
            if (out / "results.json").exists():
                yield f"{out}: its scores may count them until `deixis run` is run again"
        yield from self._unnoted(outputs)
        yield from self._mentions(outputs)
        yield "Recordings on a device, on its phone, or in a service such as Pupil Cloud"
        yield "Backups, copies of the study, and version control"

    def _unnoted(self, outputs: list[Path]) -> Iterator[str]:
        """What was copied by hand within the study's folder, or left there by Deixis 0.1."""
        locations, doomed = self.spec.locations, {each.path.resolve() for each in self.erasures}
        known = {*outputs, *doomed, *locations.folders("sessions"), *locations.folders("export")}
        for folder in _folders_under(locations.home, known):
            if _is_session(folder):
                with suppress(InputError):
                    owner = participant_key(read_manifest(folder).participant)
                    if owner == participant_key(min(self.spellings)):
                        yield f"{folder}: a session with their id, outside the study's sessions"
            elif folder.name == CACHE:
                for each in {*old_cache.participant_folders(folder, self.spellings)} - doomed:
                    yield f"{each}: cached data with their id"
            elif is_draft(folder):
                if any(any(folder.rglob(f"{escape(each)}*")) for each in self.sessions):
                    yield f"{folder}: an unfinished export"
            elif is_output(folder) and self._is_in(folder):
                yield f"{folder}: a copy of outputs with their id"

    def _is_in(self, out: Path) -> bool:
        with suppress(ValueError, LookupError, TypeError, AttributeError):  # another tool's files
            return any(erasing.in_output(out, self.spellings, self.sessions, self.spec.registry))
        return False

    def _mentions(self, outputs: list[Path]) -> Iterator[str]:
        """The files in which a person, or a run, may have written the id."""
        locations = self.spec.locations
        erasures = {each.path: each.rewrite or (lambda _: None) for each in self.erasures}
        logs = (file for out in outputs for file in (*out.glob("*"), *out.glob("logs/**/*")))
        files = {*self.spec.folder.glob("*"), *locations.home.glob("*"), *logs}
        for file in sorted(files - {locations.file, locations.study.withdrawals}):
            if file.suffix in TEXTS and file.is_file() and file.stat().st_size <= SEARCHED_BYTES:
                content = erasures.get(file, bytes)(file.read_bytes()) or b""
                if found := [each for each in self.spellings if erasing.mentions(content, each)]:
                    yield f"{file}: it mentions {min(found)}"


def _is_session(folder: Path) -> bool:
    return (folder / MANIFEST).exists() or (folder / "streams").is_dir()


def _folders_under(top: Path, skipped: Collection[Path] = (), depth: int = 1) -> Iterator[Path]:
    """It doesn't enter sessions, hidden folders, links or other studies."""
    for folder in sorted(top.glob("*/")):
        if folder.resolve() in skipped or not os.access(folder, os.R_OK | os.X_OK):
            continue
        yield folder
        is_closed = folder.name.startswith(".") or folder.is_symlink() or _is_session(folder)
        if depth < SEARCHED_DEPTH and not is_closed and not Locations.in_folder(folder).exists:
            yield from _folders_under(folder, skipped, depth + 1)
