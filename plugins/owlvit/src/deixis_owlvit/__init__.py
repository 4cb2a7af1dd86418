"""OWL-ViT and OWLv2 as Deixis backbones that offer candidate boxes."""

from pydantic import PositiveInt

from deixis import Checkpoint, Component, Options, hookimpl

CONTRACT_VERSION = 1


class OwlVitOptions(Options):
    model: Checkpoint = "google/owlvit-base-patch32"
    """An OWL-ViT or OWLv2 detector, such as `google/owlv2-base-patch16-ensemble`, or a folder."""
    candidates: PositiveInt = 48
    """How many boxes are offered, and cached, for each text."""
    size_px: PositiveInt | None = None
    """The side of the square that the detector sees; by default, the one it was trained on.
    For OWL-ViT that is 768, and 512 is the fast setting."""


@hookimpl
def deixis_backbones() -> list[Component]:
    return [
        Component(
            "owlvit",
            "deixis_owlvit.backbone:OwlVit",
            OwlVitOptions,
            summary="An open-vocabulary detector, OWL-ViT or OWLv2, that offers candidate boxes.",
            offers=("candidates",),
        )
    ]
