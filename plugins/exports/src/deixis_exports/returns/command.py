from pathlib import Path
from typing import Annotated

import typer

from deixis import InputError
from deixis.cli import PluginFiles, Settings, SpecFile, open_spec
from deixis.kit import warn

Annotator = Annotated[
    str | None, typer.Option(metavar="NAME", help="Whose labels these are, beside the others'.")
]


def import_boxes(
    spec: SpecFile,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="COCO or Label Studio JSON, or a zip with it.")
    ],
    annotator: Annotator = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Also replace the boxes that they made before.")
    ] = False,
    skip_faulty: Annotated[
        bool, typer.Option("--skip-faulty", help="Skip faulty boxes, and import the rest.")
    ] = False,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Import the boxes that annotators drew on a `coco` export."""
    checked = open_spec(spec, settings, plugins, ("study", "prepare", "executor"))

    from deixis.prepare import prepare
    from deixis.study import UNNAMED
    from deixis_exports.returns.documents import read_returned
    from deixis_exports.returns.matching import match, save

    returned = read_returned(file)
    with checked.sections.executor.build() as executor:
        study = prepare(checked, executor)
    own = study.as_annotator(UNNAMED if annotator is None else annotator)
    found = match(returned, study, own, checked.locations.read().study, replace)
    faults = [f"{file}: {fault}" for fault in found.faults]
    if faults and not skip_faulty:
        raise InputError(
            "No box was imported. Correct these faults, or add --skip-faulty to import the "
            f"other {len(found.new)}.",
            *faults,
        )
    save(found, study, own, file.name)
    print(
        f"Boxes taken: {len(found.new)}. Unchanged: {found.unchanged}. "
        f"Images with no box: {found.empty}."
    )
    if found.copied:
        warn(
            f"{found.copied} of them are exactly another annotator's. If they were in the export, "
            "agreement will seem too high. Export with `--set coco.blind=true` to leave them out."
        )
    if found.kept:
        print("A person's earlier box was kept (--replace overwrites it):", *found.kept, sep="\n  ")
    if faults:
        print("Skipped:", *faults, sep="\n  ")
