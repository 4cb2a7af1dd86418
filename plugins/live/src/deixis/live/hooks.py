"""What `deixis-live` adds: the `live` command and the default sink."""

from deixis import Component, hookimpl

CONTRACT_VERSION = 1


@hookimpl
def deixis_commands() -> list[Component]:
    summary = "Answers as a person speaks."
    return [Component("live", "deixis.live.command:live", summary=summary)]


@hookimpl
def deixis_sinks() -> list[Component]:
    summary = "Prints each answer as one line of JSON."
    return [Component("stdout", "deixis.live.sinks:Stdout", summary=summary)]
