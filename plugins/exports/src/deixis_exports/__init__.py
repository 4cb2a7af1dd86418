"""Exports Deixis studies as Refer360, COCO, ELAN and Hugging Face datasets."""

from pydantic import Field

from deixis import Component, Options, SpecPath, hookimpl

CONTRACT_VERSION = 1


class _MaskOptions(Options):
    masks: bool = False
    """Add a model's mask of the object in each confirmed box, in COCO's run-length encoding."""


class Refer360Options(_MaskOptions):
    crf: int = Field(default=18, ge=0, le=51)
    """H.264's constant rate factor for colour clips: lower is better and larger."""


class CocoOptions(_MaskOptions):
    views: tuple[str, ...] = ()
    """The views to annotate, such as `[exo]`; by default all."""
    unlabelled: bool = False
    """Leave out the frames that have a confirmed box already."""
    blind: bool = False
    """Send no box at all, for a second annotator."""
    share: float = Field(default=1, gt=0, le=1)
    """Send only this share of the interactions, the same as `deixis review` draws."""
    seed: int = 0
    """Of that draw."""
    font: SpecPath | None = None
    """A TrueType file to draw the transcripts in for CVAT. The built-in font has only ASCII."""


class ElanOptions(Options):
    video: bool = True
    """Write each view's video beside the sound."""


class HuggingFaceOptions(_MaskOptions):
    title: str | None = None
    """The dataset card's title; by default the spec's name."""
    license: str | None = None
    """The Hub's identifier of the licence, such as `cc-by-nc-4.0`."""


@hookimpl
def deixis_exporters() -> list[Component]:
    return [
        Component(
            "refer360",
            "deixis_exports.refer360:Refer360",
            Refer360Options,
            summary="A folder of clips, frames, sound and readings for each interaction.",
        ),
        Component(
            "coco",
            "deixis_exports.coco:Coco",
            CocoOptions,
            summary="Canonical frames for annotators who work in CVAT or Label Studio.",
        ),
        Component(
            "elan",
            "deixis_exports.elan:Elan",
            ElanOptions,
            summary="An ELAN document for each session, with its sound and video.",
        ),
        Component(
            "huggingface",
            "deixis_exports.huggingface:HuggingFace",
            HuggingFaceOptions,
            summary="Labelled frames in Parquet, with a dataset card.",
        ),
    ]


@hookimpl
def deixis_commands() -> list[Component]:
    return [
        Component(
            "import-boxes",
            "deixis_exports.returns.command:import_boxes",
            summary="Imports the boxes that annotators drew on a `coco` export.",
        ),
        Component(
            "import-elan",
            "deixis_exports.returns.elan:import_elan",
            summary="Imports the edits that an annotator made in an `elan` export.",
        ),
    ]
