import shlex
from pathlib import Path
from typing import Annotated

import typer

from deixis import InputError
from deixis.cli import PluginFiles
from deixis.kit import whole, write_text


def pack(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A trained model's folder.")],
    to: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the packed model.")],
    licence: Annotated[
        str | None,
        typer.Option("--license", metavar="ID", help="The hub's id of a licence, such as mit."),
    ] = None,
    plugins: PluginFiles = None,
) -> None:
    """Write a trained model and its card into a folder that is ready to share."""
    if to.exists() and (to.is_file() or any(to.iterdir())):
        raise InputError(f"{to} exists, and packing overwrites nothing. Give a new folder.")

    from deixis.inference import share
    from deixis_pack.card import model_card

    with whole(to.resolve()) as draft:
        shared = share(model, draft, plugins or ())
        write_text(draft / "README.md", model_card(shared, licence))
    print(f"Packed into {to}. Nothing was uploaded. Complete its card, README.md, and then:")
    print(f"  hf upload OWNER/NAME {shlex.quote(str(to))}")
