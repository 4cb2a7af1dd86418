"""Exports Deixis sessions to the Rerun viewer."""

from deixis import Component, hookimpl

CONTRACT_VERSION = 1


@hookimpl
def deixis_exporters() -> list[Component]:
    return [
        Component(
            "rerun",
            "deixis_rerun.exporter:Rerun",
            summary="A Rerun recording for each session: every stream, skeletons, rays and boxes.",
        )
    ]
