"""What `deixis-recorder` adds: the commands that make a session."""

from deixis import Component, hookimpl

CONTRACT_VERSION = 1


@hookimpl
def deixis_commands() -> list[Component]:
    return [
        Component("record", "deixis.recorder.commands:record", summary="Records one session."),
        Component("import", "deixis.recorder.commands:import_", summary="Imports recordings."),
    ]
