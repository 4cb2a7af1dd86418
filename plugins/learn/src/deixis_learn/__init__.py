"""The hooks of `deixis.learn`. They stand outside that package, which imports torch."""

from deixis import Component, hookimpl
from deixis.spec import ModelSection

CONTRACT_VERSION = 1


@hookimpl
def deixis_predictors() -> list[Component]:
    return [
        Component(
            "assembled",
            "deixis.learn.assembled:Assembled",
            ModelSection,
            summary="A frozen backbone, then a residual, then a head.",
            needs=("trainer",),
        )
    ]


@hookimpl
def deixis_engines() -> list[Component]:
    summary = "The backbone as it is, in PyTorch."
    return [Component("torch", "deixis.learn.towers:TorchEngine", summary=summary)]
