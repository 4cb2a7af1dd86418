"""Copies devices' own files into a session: all of them, or on any failure none."""

import gc
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deixis.contracts.importer import Imported, Importer, Lack
from deixis.kit.digests import digest_path
from deixis.kit.errors import InputError
from deixis.kit.files import as_name, make_folder, whole
from deixis.kit.progress import say, track
from deixis.plugins.part import Part
from deixis.plugins.registry import Registry
from deixis.recorder.sources import Source, recognise
from deixis.sessions.joining import segments_by_time, supersede
from deixis.sessions.manifest import ImportEntry, Manifest, StreamEntry, read_manifest
from deixis.sessions.reader import Session
from deixis.sessions.writer import SessionWriter, exclusively


@dataclass
class ImportReport:
    session: Path
    devices: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    """Sources that the session had already."""


def import_paths(
    paths: Sequence[Path],
    to: Path,
    participant: str,
    registry: Registry | None = None,
    use: str | None = None,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    condition: str | None = None,
    environment: str | None = None,
) -> ImportReport:
    """Makes the session `to`, or adds to it. `options` are by importer, and `use` forces one."""
    if not participant.strip():
        raise InputError("The participant's id is empty.")
    for path in paths:
        if to.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{to} lies in {path}, and a source is never changed. Choose another.")
    sources = recognise(paths, registry or Registry(), use, options or {})
    report = ImportReport(to)
    companions: list[ImportEntry] = []
    with _transaction(to, participant) as (folder, manifest):
        manifest.condition = _agreed(to, "condition", manifest.condition, condition)
        manifest.environment = _agreed(to, "environment", manifest.environment, environment)
        for path, part, importer in sorted(sources, key=_order):
            say(f"Reading {path} ({part.name})")
            chosen = part.options.model_dump(mode="json", exclude_defaults=True)
            entry = ImportEntry(
                importer=part.name, digest=digest_path(path), options=chosen, devices=[]
            )
            if earlier := _repeated(entry, manifest, importer.depends(path)):
                if chosen and chosen != earlier.options:
                    advice = "To use these, import it into a new session."
                    report.lacks.append(f"{path}: it was imported with other options. {advice}")
                report.skipped.append(path)
                companions.append(earlier)
                continue
            importer.companions = tuple(name for each in companions for name in each.devices)
            importer.chapters_ns = _chapters_ns(companions, manifest)
            _import_source(path, part, importer, Session(folder, manifest), entry)
            manifest.imports.append(entry)
            companions.append(entry)
            report.devices += entry.devices
            report.lacks += [f"{path}: {lack}" for lack in entry.lacks]
    return report


def _order(source: Source) -> tuple[bool, int]:
    path, _, importer = source
    return importer.depends(path), importer.rank(path)


def _chapters_ns(
    companions: list[ImportEntry], manifest: Manifest
) -> dict[str, tuple[int, int | None]]:
    def starts_ns(entries: list[ImportEntry], device: str) -> list[int]:
        return [e.chapter_ns for e in entries if e.chapter_ns is not None and device in e.devices]

    spans_ns = {}
    for device in manifest.devices:
        if own_ns := starts_ns(companions, device):
            later_ns = (ns for ns in starts_ns(manifest.imports, device) if ns > max(own_ns))
            spans_ns[device] = min(own_ns), min(later_ns, default=None)
    return spans_ns


def _repeated(entry: ImportEntry, manifest: Manifest, depends: bool) -> ImportEntry | None:
    """What a dependent source means changes with its options, and with what came after it."""
    earlier = manifest.imports
    if depends:
        earlier = [each for each in earlier[-1:] if each.options == entry.options]
    source = entry.importer, entry.digest
    return next((each for each in earlier if (each.importer, each.digest) == source), None)


def _import_source(
    path: Path, part: Part, importer: Importer, session: Session, entry: ImportEntry
) -> None:
    for imported in importer.read(path, session):
        if name := _import_device(imported, part, Session(session.path, session.manifest), entry):
            entry.devices.append(name)
    if not entry.devices:
        raise InputError(f"{path}: nothing in it can be imported.", *entry.lacks)


def _import_device(
    imported: Imported, part: Part, before: Session, entry: ImportEntry
) -> str | None:
    """The device's name in the session; None if it had nothing."""
    manifest, name, number = before.manifest, as_name(imported.name), 1
    while not imported.joins and name.lower() in map(str.lower, manifest.devices):
        number += 1
        name = f"{as_name(imported.name)}-{number}"
    is_new = name not in manifest.devices
    with SessionWriter(before.path, manifest, publish=False) as writer:
        device = writer.add_device(name, imported.device, part.name)
        device.segment_at = segments_by_time(before, lambda: device.segment)
        entry.chapter_ns = imported.chapter_ns
        continues = imported.joins and imported.chapter_ns is not None
        for key in device.streams.keys() & before.streams.keys() if continues else ():
            device.streams[key].adopt(before.streams[key])

        def readings() -> Iterator[Any]:
            for content in track(imported.contents, f"Copying {name}"):
                if isinstance(content, Lack):
                    entry.lacks.append(content.message)
                else:
                    yield content

        device.write(readings())
    entry.lacks += device.lacks
    for key, stream in device.streams.items():
        old = next((e for e in manifest.streams if _is_in_use(e, before, key)), None)
        if not stream.count:
            if old:
                old.details |= stream.entry.details
            manifest.streams.remove(stream.entry)
            shutil.rmtree(stream.folder)
        elif old and continues:
            manifest.streams.remove(stream.entry)
            manifest.streams[manifest.streams.index(old)] = stream.entry
        elif lack := supersede(before, stream.entry):
            entry.lacks.append(lack)
    only_details = not imported.device.streams and imported.device.details  # such as a calibration
    if only_details or any(stream.count for stream in device.all_streams):
        return name
    if is_new:
        del manifest.devices[name]
    return None


def _is_in_use(entry: StreamEntry, session: Session, name: str) -> bool:
    return name in session.streams and session.streams[name].folder == session.path / entry.folder


def _agreed(session: Path, what: str, stored: str | None, given: str | None) -> str | None:
    if stored and given and stored != given:
        raise InputError(f'{session} has the {what} "{stored}", not "{given}".')
    return stored or given


@contextmanager
def _transaction(to: Path, participant: str) -> Iterator[tuple[Path, Manifest]]:
    """Streams count once `session.json` names them, so saving that is what commits."""
    if to.is_dir() and not any(to.iterdir()):
        to.rmdir()
    if not to.exists():
        manifest = Manifest(id=to.resolve().name, participant=participant, ended="imported")
        with whole(to) as draft:
            make_folder(draft)
            manifest.save(draft)  # so that `withdraw` knows whose it is, if this is killed
            try:
                yield draft, manifest
            finally:
                gc.collect()  # Windows can't rename a folder while readers still map its files
            manifest.save(draft)
            _remove_unlisted(draft)
        return
    read_manifest(to)
    with exclusively(to), ExitStack() as finally_:
        manifest = read_manifest(to)
        _agreed(to, "participant", manifest.participant, participant)
        _remove_unlisted(to)
        finally_.callback(_remove_unlisted, to)
        before = manifest.model_copy(deep=True)
        yield to, manifest
        if manifest != before:
            manifest.save(to)
            gc.collect()


def _remove_unlisted(session: Path) -> None:
    """Removes the streams of an import that failed or was killed, and those that were continued."""
    listed = {session / entry.folder for entry in read_manifest(session).streams}
    for folder in {*session.glob("streams/*/"), *session.glob("probes/*/")} - listed:
        shutil.rmtree(folder)
