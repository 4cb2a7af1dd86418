"""Arguments that several commands take, for plugins' commands too."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer

from deixis.spec.loader import Spec, load_spec
from deixis.spec.overrides import parse_settings

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="The YAML spec.")]
ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="A trained model's folder.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key of the spec; repeatable."),
]
PluginFiles = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="A Python file with hooks; repeatable."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_spec(
    spec: Path,
    settings: list[str] | None,
    plugins: list[Path] | None,
    only: Collection[str] | None = None,
) -> Spec:
    return load_spec(spec, parse_settings(settings or ()), plugins or (), only)
