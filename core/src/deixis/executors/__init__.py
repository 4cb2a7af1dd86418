"""The `local` executor, registered like any other plugin."""

from deixis.plugins.component import Component
from deixis.plugins.hooks import hookimpl


@hookimpl
def deixis_executors() -> list[Component]:
    return [Component("local", "deixis.executors.local:Local", summary="Runs on this machine.")]
