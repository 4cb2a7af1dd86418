"""Assembles the subcommands, and turns errors into exit codes.

`--help` imports every command, so each imports anything heavy inside its function.
"""

import gc
import sys
from collections.abc import Callable
from enum import IntEnum
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from deixis.cli import installation, predict, release, sessions, training
from deixis.kit.errors import InputError
from deixis.kit.progress import say, warn
from deixis.plugins.catalogue import HELP_ORDER, PLUGIN_OF
from deixis.plugins.installing import comes_with
from deixis.plugins.registry import Registry

COMMANDS: dict[str, Callable[..., Any]] = {
    "cache": installation.cache,
    "evaluate": training.evaluate,
    "export": release.export,
    "fetch": installation.fetch,
    "inspect": sessions.inspect,
    "plugins": installation.plugins,
    "predict": predict.predict,
    "run": training.run,
    "schema": installation.schema,
    "validate": installation.validate,
    "withdraw": release.withdraw,
}


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class _Group(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name = args[0]
        if name in PLUGIN_OF["command"] and name not in self.commands:
            plugin = PLUGIN_OF["command"][name]
            raise InputError(f"`deixis {name}` isn't installed. {comes_with(plugin)}")
        return super().resolve_command(ctx, args)

    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """Typer would show `<bool>` beside a flag, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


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
    functions, registry = dict(COMMANDS), Registry()
    for name in dict.fromkeys(provided.component.name for provided in registry.of_kind("command")):
        try:
            functions[name] = registry.find("command", name).component.load()
        except Exception as error:  # one plugin's fault must leave the other commands working
            warn(f'the command "{name}" failed to load: {error}')

    app = typer.Typer(
        cls=_Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    app.callback()(_deixis)
    headings = {name: heading for heading, names in HELP_ORDER.items() for name in names}
    for name in headings | functions:
        if name in functions:
            heading = headings.get(name, "Other commands")
            app.command(name, cls=_Command, rich_help_panel=heading)(functions[name])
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
