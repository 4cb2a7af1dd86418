"""Datasets for Deixis: sessions, tables and public benchmarks."""

from deixis import Component, hookimpl
from deixis_datasets.options import (
    AokvqaOptions,
    CaesarOptions,
    RefcocoOptions,
    ScienceqaOptions,
    TableOptions,
    YourefitOptions,
)
from deixis_datasets.sessions_options import SessionsOptions

CONTRACT_VERSION = 1


@hookimpl
def deixis_datasets() -> list[Component]:
    return [
        Component(
            "sessions",
            "deixis_datasets.sessions:SessionsDataset",
            SessionsOptions,
            summary="The labelled canonical frames of the study's sessions, split by participant.",
            offers=("boxes",),
            needs=("sessions",),
        ),
        Component(
            "table",
            "deixis_datasets.table:TableDataset",
            TableOptions,
            summary="Images, texts and boxes listed in a CSV, JSON Lines or Parquet file.",
            offers=("boxes",),
        ),
        Component(
            "refcoco",
            "deixis_datasets.refcoco:Refcoco",
            RefcocoOptions,
            summary="RefCOCO, RefCOCO+ or RefCOCOg in the layout of the `refer` toolkit.",
            offers=("boxes",),
        ),
        Component(
            "yourefit",
            "deixis_datasets.yourefit:Yourefit",
            YourefitOptions,
            summary="YouRefIt's canonical frames, with pointing rays where they are annotated.",
            offers=("boxes",),
        ),
        Component(
            "caesar",
            "deixis_datasets.caesar:Caesar",
            CaesarOptions,
            summary="CAESAR-L or CAESAR-XL: simulated people who refer to objects, in three views.",
            offers=("boxes",),
        ),
        Component(
            "scienceqa",
            "deixis_datasets.scienceqa:Scienceqa",
            ScienceqaOptions,
            summary="ScienceQA's multiple-choice problems, with and without images.",
            offers=("choices",),
        ),
        Component(
            "aokvqa",
            "deixis_datasets.aokvqa:Aokvqa",
            AokvqaOptions,
            summary="A-OKVQA's multiple-choice questions about COCO photos.",
            offers=("choices",),
        ),
    ]
