"""The two ways to fine-tune a backbone, for `train.tune`."""

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from deixis import Component, hookimpl
from deixis.spec import TunerOptions

CONTRACT_VERSION = 1


class LastLayersOptions(TunerOptions):
    layers: NonNegativeInt = 2
    """How many of each encoder's layers are trained. With 0, only the backbone's own new ones."""


class LoraOptions(TunerOptions):
    lr: PositiveFloat = 1e-4
    """The peak learning rate of the adapters."""
    rank: PositiveInt = 8
    """Of each adapter."""
    alpha: PositiveInt = 16
    """An adapter's output is multiplied by `alpha / rank`."""


@hookimpl
def deixis_tuners() -> list[Component]:
    return [
        Component(
            "last-layers",
            "deixis_tuning.last_layers:LastLayers",
            LastLayersOptions,
            summary="Trains the last layers of each encoder, and caches what lies below them.",
        ),
        Component(
            "lora",
            "deixis_tuning.lora:Lora",
            LoraOptions,
            summary="Trains low-rank adapters in every layer of each encoder, through peft.",
        ),
    ]
