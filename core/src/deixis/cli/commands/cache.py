from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal
from rich.table import Column, Table

from deixis.cli.arguments import open_spec
from deixis.kit import inventory
from deixis.kit.errors import InputError
from deixis.kit.progress import stdout
from deixis.spec.locations import Locations


def cache(
    spec: Annotated[
        Path, typer.Argument(metavar="[SPEC]", help="A spec, or the folder that it lies in.")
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
        gone = inventory.prune(store, days)
        freed = decimal(sum(entry.size_bytes for entry in gone))
        print(f"Deleted {len(gone)} entries unused for {days:g} days, freeing {freed}.")
    held = inventory.entries(store)
    print(f"{store.root} holds {decimal(sum(entry.size_bytes for entry in held))}.")
    figures = (Column(name, justify="right") for name in ("Entries", "Size", "Longest unused"))
    table = Table("Stage", *figures, box=None)
    for stage in sorted({entry.stage for entry in held}):
        own = [entry for entry in held if entry.stage == stage]
        size, idle_days = sum(each.size_bytes for each in own), max(each.idle_days for each in own)
        table.add_row(stage, str(len(own)), decimal(size), f"{idle_days:.0f} days")
    if held:
        stdout.print(table)
