"""The commands that check a spec, and look after plugins, weights and the cache."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal
from rich.table import Column, Table

from deixis.cli.arguments import AsJson, PluginFiles, Settings, SpecFile, open_spec
from deixis.kit import cache as kept
from deixis.kit.errors import InputError
from deixis.kit.progress import stdout, warn
from deixis.plugins.registry import Registry
from deixis.spec.loader import load_spec
from deixis.spec.locations import Locations
from deixis.spec.overrides import parse_settings
from deixis.spec.schema import json_schema


def validate(spec: SpecFile, settings: Settings = None, plugins: PluginFiles = None) -> None:
    """Check a spec without loading any data or model."""
    cells = len(open_spec(spec, settings, plugins).cells)
    print(f"{spec} is valid" + (f": {cells} cells." if cells > 1 else "."))


def fetch(
    spec: Annotated[
        Path | None, typer.Argument(metavar="SPEC", help="The YAML spec; by default none.")
    ] = None,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Download the weights that a spec or the ready model needs, so that it runs offline."""
    source = spec or {"model": "ready", "prepare": {}}
    outer = load_spec(source, parse_settings(settings or ()), plugins or ()).parts
    parts = [part for each in outer for part in (each, *each.inner)]
    found = {name: path for part in parts for name, path in part.options.fetch().items()}
    for name, path in found.items():
        print(f"{name}: {path}")


def plugins(as_json: AsJson = False, files: PluginFiles = None) -> None:
    """List the installed components."""
    registry = Registry(files or ())
    if as_json:
        rows = [
            {"kind": each.kind, "name": each.component.name, "distribution": each.distribution}
            for each in registry
        ]
        print(json.dumps(rows, indent=2))
    else:
        table = Table("Kind", "Name", "Distribution", "Summary", box=None)
        for each in registry:
            table.add_row(each.kind, each.component.name, each.distribution, each.component.summary)
        stdout.print(table)
    for distribution, cause in registry.failures.items():
        warn(f"{distribution} failed to load: {cause}")
    for (kind, name), count in Counter((p.kind, p.component.name) for p in registry).items():
        if count > 1:
            registry.find(kind, name)  # raises, and names the rivals


def schema(plugins: PluginFiles = None) -> None:
    """Print the JSON Schema of a spec, for an editor to complete and check it."""
    print(json.dumps(json_schema(Registry(plugins or ())), indent=2))


def cache(
    spec: Annotated[
        Path, typer.Argument(metavar="SPEC", help="A spec, or the folder that it lies in.")
    ] = Path(),
    prune: Annotated[bool, typer.Option("--prune", help="Delete what has lain unused.")] = False,
    days: Annotated[float, typer.Option(min=0, help="For how long; 0 empties the cache.")] = 30,
) -> None:
    """Show what the study has in the cache, and trim it. All of it can be computed again."""
    if not spec.exists():
        raise InputError(f"{spec}: no such spec or folder.")
    if spec.is_dir():
        store = Locations.in_folder(spec).cache(spec.resolve(), note=False)
    else:
        checked = open_spec(spec, None, None, ("study",))
        store = checked.locations.cache(checked.folder, note=False)
    if prune:
        gone = kept.prune(store, days)
        freed = decimal(sum(entry.size_bytes for entry in gone))
        print(f"Deleted {len(gone)} entries unused for {days:g} days, freeing {freed}.")
    held = kept.entries(store)
    print(f"{store.root} holds {decimal(sum(entry.size_bytes for entry in held))}.")
    figures = (Column(name, justify="right") for name in ("Entries", "Size", "Longest unused"))
    table = Table("Stage", *figures, box=None)
    for stage in sorted({entry.stage for entry in held}):
        own = [entry for entry in held if entry.stage == stage]
        size, idle_days = sum(each.size_bytes for each in own), max(each.idle_days for each in own)
        table.add_row(stage, str(len(own)), decimal(size), f"{idle_days:.0f} days")
    if held:
        stdout.print(table)
