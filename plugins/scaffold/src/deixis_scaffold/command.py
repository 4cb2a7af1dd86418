"""`deixis new-plugin`."""

from pathlib import Path
from typing import Annotated

import typer

from deixis.kit import say
from deixis_scaffold.starters import STARTERS


def new_plugin(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=f"One of: {', '.join(STARTERS)}.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="What a spec will call it.")],
) -> None:
    """Write the package deixis-NAME/, with a working component, its tests and a spec."""
    from deixis_scaffold.package import write_plugin

    folder = write_plugin(kind, name, Path())
    print(folder)
    say(f"Next: follow {folder / 'README.md'} to install, test and run it.")
