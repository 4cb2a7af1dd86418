"""ViLT as a Deixis backbone."""

from deixis import Checkpoint, Component, Options, hookimpl

CONTRACT_VERSION = 1


class ViltOptions(Options):
    model: Checkpoint = "dandelin/vilt-b32-mlm"
    """A hub name or a folder."""


@hookimpl
def deixis_backbones() -> list[Component]:
    return [
        Component(
            "vilt",
            "deixis_vilt.backbone:Vilt",
            ViltOptions,
            summary="ViLT, which encodes an image's patches and a text together.",
        )
    ]
