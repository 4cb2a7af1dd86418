"""Shows sessions and live answers in the Rerun viewer."""

from pydantic import Field

from deixis import Component, Options, SpecPath, hookimpl

CONTRACT_VERSION = 1


class RerunSinkOptions(Options):
    host: str = Field("127.0.0.1", pattern=r"^[\w.-]+$")
    """The computer that the viewer runs on."""
    port: int = Field(9876, ge=1, le=65535)
    """The viewer's port."""
    file: SpecPath | None = None
    """An `.rrd` file to write instead. It holds the camera's images, and is never overwritten."""


@hookimpl
def deixis_sinks() -> list[Component]:
    summary = "Shows the camera, skeletons, rays and answers in a running Rerun viewer."
    return [Component("rerun", "deixis_rerun.sink:RerunSink", RerunSinkOptions, summary=summary)]


@hookimpl
def deixis_exporters() -> list[Component]:
    return [
        Component(
            "rerun",
            "deixis_rerun.exporter:Rerun",
            summary="A Rerun recording for each session: every stream, skeletons, rays and boxes.",
        )
    ]
