"""The `local` executor, registered like any other plugin, and what executors share."""

from typing import Literal

from pydantic import PositiveInt

from deixis.executors.backlog import Backlog, perform
from deixis.executors.readiness import examination
from deixis.plugins.hooks import Component, hookimpl
from deixis.plugins.options import Options

__all__ = ["Backlog", "examination", "perform"]


class LocalOptions(Options):
    workers: PositiveInt | Literal["auto"] = "auto"
    """How many processes share the cores. Each loads its own models. `auto` does the first tasks in
    one, and starts workers for long work that leaves cores idle, as many as fit in memory."""


@hookimpl
def deixis_executors() -> list[Component]:
    return [
        Component(
            "local",
            "deixis.executors.local:Local",
            LocalOptions,
            summary="Runs tasks in processes on this machine.",
        )
    ]
