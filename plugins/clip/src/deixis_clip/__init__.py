"""OpenCLIP models as Deixis backbones."""

from deixis import Checkpoint, Component, Options, hookimpl

CONTRACT_VERSION = 1


class ClipOptions(Options):
    model: Checkpoint = "timm/vit_base_patch16_clip_224.openai"
    """A hub name or a folder with `open_clip_config.json`; by default OpenAI's ViT-B/16."""


@hookimpl
def deixis_backbones() -> list[Component]:
    return [
        Component(
            "clip",
            "deixis_clip.backbone:Clip",
            ClipOptions,
            summary="Any OpenCLIP model: CLIP, SigLIP, CoCa; OpenAI's ViT-B/16 by default.",
        )
    ]
