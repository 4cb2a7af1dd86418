"""A prompted vision-language model as a Deixis predictor. See docs/how-to/vlm.md."""

from deixis import Component, hookimpl
from deixis_vlm.options import VlmOptions

CONTRACT_VERSION = 1


@hookimpl
def deixis_predictors() -> list[Component]:
    return [
        Component(
            "vlm",
            "deixis_vlm.predictor:Vlm",
            VlmOptions,
            summary="Asks a vision-language model, with pointing and gaze drawn on the image.",
            needs=("boxes",),
            offers=("cues",),
        )
    ]
