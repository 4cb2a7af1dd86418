"""Finds the importer for each path, or says what was found there instead."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from deixis.contracts.importer import Importer
from deixis.kit.errors import InputError, problems_of
from deixis.plugins.part import Part
from deixis.plugins.registry import Registry
from deixis.recorder.extras import missing_importer

LISTED = 12

Source = tuple[Path, Part, Importer]


def recognise(
    paths: Sequence[Path],
    registry: Registry,
    use: str | None,
    options: Mapping[str, Mapping[str, Any]],
) -> list[Source]:
    parts = {name: _part(registry, name, given) for name, given in options.items()}
    importers: list[tuple[Part, Importer]] = []
    broken = [f"{who} failed to load: {why}" for who, why in registry.failures.items()]
    for name in [use] if use else [each.component.name for each in registry.of_kind("importer")]:
        part = parts.get(name) or _part(registry, name, {})
        try:
            importers.append((part, part.build()))
        except (ImportError, OSError) as error:  # one missing library must not stop the others
            broken.append(f"{name} failed to load: {error}")
    sources, problems = [], []
    for path in paths:
        if not path.exists():
            problems.append(f"{path}: no such file or folder.")
            continue
        missing = None if use else missing_importer(path, registry)
        if missing:
            problems.append(missing)
            continue
        willing = _recognising(path, importers)
        if len(willing) == 1 or (use and importers):
            sources.append((path, *(willing or importers)[0]))
        elif willing:
            names = " and ".join(part.name for part, _ in willing)
            problems.append(f"{path}: {names} each recognise it. Choose one with --use.")
        elif inside := [each.name for each in _listed(path) if _recognising(each, importers)]:
            problems.append(
                f"{path}: no importer recognises this {_described(path)}. Name what to import "
                f"from it, such as {path / inside[0]}."
            )
        else:
            lines = [f"{part.name} reads {each.accepts}" for part, each in importers] + broken
            accepted = "".join(f"\n  {line.rstrip('.')}." for line in lines)
            problems.append(f"{path}: no importer recognises this {_described(path)}.{accepted}")
    if problems:
        raise InputError(*problems)
    return sources


def _recognising(path: Path, importers: list[tuple[Part, Importer]]) -> list[tuple[Part, Importer]]:
    """The importers of particular formats; failing those, the generic ones."""
    for generic in (False, True):
        asked = [(part, each) for part, each in importers if each.generic == generic]
        if willing := [(part, each) for part, each in asked if each.recognises(path)]:
            return willing
    return []


def _listed(path: Path) -> list[Path]:
    """The first few entries of a folder, less those that say nothing of it, such as its notes."""
    entries = sorted(islice(path.iterdir(), 1000)) if path.is_dir() else []
    return [each for each in entries if each.suffix.lower() not in (".csv", ".txt")][:LISTED]


def _part(registry: Registry, name: str, options: Mapping[str, Any]) -> Part:
    try:
        return registry.part("importer", name, dict(options))
    except ValidationError as error:
        raise InputError(*problems_of(error, f"--set {name}.")) from None


def _described(path: Path) -> str:
    if not path.is_dir():
        return f"file of {size} bytes" if (size := path.stat().st_size) else "empty file"
    names = sorted(each.name + "/" * each.is_dir() for each in islice(path.iterdir(), 1000))
    more = " and more" if len(names) > LISTED else ""
    return f"folder, which holds {', '.join(names[:LISTED])}{more}" if names else "empty folder"
