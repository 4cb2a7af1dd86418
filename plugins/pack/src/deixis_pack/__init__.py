"""`deixis pack`: a trained model and its card, in a folder that is ready to upload."""

from deixis import Component, hookimpl

CONTRACT_VERSION = 1


@hookimpl
def deixis_commands() -> list[Component]:
    summary = "Writes a trained model and its card into a folder that is ready to share."
    return [Component("pack", "deixis_pack.command:pack", summary=summary)]
