"""Assembles the subcommands, and turns errors into exit codes."""

import gc
import pkgutil
import sys
from enum import IntEnum
from importlib.metadata import version
from typing import Annotated

import typer

from deixis.cli import commands
from deixis.kit.errors import InputError
from deixis.kit.progress import say, warn
from deixis.plugins.registry import Registry


class ExitCode(IntEnum):
    FAILURE = 1
    BAD_INPUT = 2


def _print_version(asked: bool) -> None:
    if asked:
        print(version("deixis-core"))
        raise typer.Exit


def _deixis(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Record people referring to objects, and train a model that knows which one they mean."""


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_deixis)
    for module in pkgutil.iter_modules(commands.__path__):
        function = pkgutil.resolve_name(f"{commands.__name__}.{module.name}:{module.name}")
        app.command(module.name.rstrip("_").replace("_", "-"))(function)
    registry = Registry()
    for name in dict.fromkeys(provided.component.name for provided in registry.of_kind("command")):
        try:
            app.command(name)(registry.find("command", name).component.load())
        except Exception as error:  # one plugin's fault must leave the other commands working
            warn(f'the command "{name}" failed to load: {error}')
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # A third of the time to import torch, or to load a large table, goes to the collector's
        # passes over long-lived objects. Young garbage, such as frames, is still found promptly.
        gc.set_threshold(2000, 100, 100)
    try:
        build_app()(arguments, prog_name="deixis")
    except InputError as error:
        say(str(error))
        sys.exit(ExitCode.BAD_INPUT)
    except OSError as error:
        say(f"deixis: {error}")
        sys.exit(ExitCode.FAILURE)
