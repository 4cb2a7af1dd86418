"""A Deixis backbone made of any vision encoder and any text encoder."""

from deixis import Checkpoint, Component, Options, hookimpl

CONTRACT_VERSION = 1


class DualEncoderOptions(Options):
    vision: Checkpoint = "google/vit-base-patch16-224"
    """The vision encoder: a hub name or a folder."""
    text: Checkpoint = "google-bert/bert-base-uncased"
    """The text encoder: a hub name or a folder."""


@hookimpl
def deixis_backbones() -> list[Component]:
    return [
        Component(
            "dual-encoder",
            "deixis_dual_encoder.backbone:DualEncoder",
            DualEncoderOptions,
            summary="A vision encoder beside a text encoder; ViT-B/16 and BERT by default.",
        )
    ]
