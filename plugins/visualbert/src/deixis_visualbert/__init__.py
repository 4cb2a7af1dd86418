"""VisualBERT as a Deixis backbone."""

from deixis import Checkpoint, Component, Options, hookimpl

CONTRACT_VERSION = 1


class VisualBertOptions(Options):
    model: Checkpoint = "uclanlp/visualbert-vqa-coco-pre"
    """A hub name or a folder."""
    extractor: Checkpoint = "microsoft/resnet-50"
    """The vision model whose last feature map gives the regions, as wide as `model` takes them."""
    tokenizer: Checkpoint = "google-bert/bert-base-uncased"
    """Where the tokenizer comes from, as VisualBERT's checkpoints have none."""


@hookimpl
def deixis_backbones() -> list[Component]:
    return [
        Component(
            "visualbert",
            "deixis_visualbert.backbone:VisualBert",
            VisualBertOptions,
            summary="VisualBERT, which encodes a text together with a ResNet's grid of regions.",
        )
    ]
