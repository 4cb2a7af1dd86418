"""BLIP-2 as a Deixis backbone."""

from deixis import Checkpoint, Component, Options, hookimpl

CONTRACT_VERSION = 1


class Blip2Options(Options):
    model: Checkpoint = "Salesforce/blip2-itm-vit-g"
    """A hub name or a folder, of an image-text matching checkpoint: only those encode text."""


@hookimpl
def deixis_backbones() -> list[Component]:
    return [
        Component(
            "blip2",
            "deixis_blip2.backbone:Blip2",
            Blip2Options,
            summary="BLIP-2's ViT-g for images, and its Q-Former for texts.",
        )
    ]
