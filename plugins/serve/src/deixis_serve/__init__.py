"""`deixis serve`: an HTTP API for answers, and a web page for trying it."""

from deixis import Component, hookimpl

CONTRACT_VERSION = 1


@hookimpl
def deixis_commands() -> list[Component]:
    summary = "An HTTP API for answers, and a web page for trying it with a camera."
    return [Component("serve", "deixis_serve.command:serve", summary=summary)]
