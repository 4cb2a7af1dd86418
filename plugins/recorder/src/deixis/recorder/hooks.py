"""What `deixis-recorder` adds: the commands that make a session, and simulated recording."""

from deixis import Component, hookimpl

CONTRACT_VERSION = 1


@hookimpl
def deixis_commands() -> list[Component]:
    return [
        Component("record", "deixis.recorder.commands:record", summary="Records one session."),
        Component("import", "deixis.recorder.commands:import_", summary="Imports recordings."),
    ]


@hookimpl
def deixis_recorders() -> list[Component]:
    target = "deixis.recorder.simulation:record_simulated"
    return [Component("simulation", target, summary="Records a simulated rig with no operator.")]
