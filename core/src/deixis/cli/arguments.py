"""Arguments that several commands take, for plugins' commands too."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer

from deixis.spec.loader import Spec, load_spec
from deixis.spec.overrides import parse_settings

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="The YAML spec.")]
"""The `SPEC` argument of a command."""
ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="A trained model's folder.")]
AnyModel = Annotated[
    Path | None,
    typer.Argument(
        metavar="MODEL",
        help="A trained model's folder, or its name on the hub; by default the ready model.",
    ),
]
"""The optional `MODEL` argument of a command that answers with a model."""
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key of the spec; repeatable."),
]
"""The `--set KEY=VALUE` option of a command."""
PluginFiles = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="A Python file with hooks; repeatable."),
]
"""The `--plugin FILE` option of a command."""
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
"""The `--json` flag of a command."""


def open_spec(
    spec: Path,
    settings: list[str] | None,
    plugins: list[Path] | None,
    only: Collection[str] | None = None,
) -> Spec:
    """Loads a spec from a command's arguments. `only` names the sections to check."""
    return load_spec(spec, parse_settings(settings or ()), plugins or (), only)
