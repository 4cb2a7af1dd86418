"""`deixis new-plugin`: writes a package with a working component, its tests and a spec."""

from deixis import Component, hookimpl

CONTRACT_VERSION = 1


@hookimpl
def deixis_commands() -> list[Component]:
    summary = "Writes a new plugin to start from."
    return [Component("new-plugin", "deixis_scaffold.command:new_plugin", summary=summary)]
