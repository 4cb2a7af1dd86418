from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from deixis import InputError
from deixis.cli import PluginFiles, Settings, SpecFile, open_spec
from deixis.kit import files_under, track, warn
from deixis_exports.returns.command import Annotator


def import_elan(
    spec: SpecFile,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Edited .eaf files, or their folder.")
    ],
    annotator: Annotator = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Import the edits even if the labels have changed.")
    ] = False,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Import the edits that an annotator made in an `elan` export."""
    checked = open_spec(spec, settings, plugins, ("study", "prepare", "executor"))

    from deixis.prepare import prepare
    from deixis.study import UNNAMED
    from deixis_exports.returns.eaf import read_document
    from deixis_exports.returns.eaf_session import ReturnedSession

    documents = list(map(read_document, _files(paths)))
    with checked.sections.executor.build() as executor:
        study = prepare(checked, executor)
    own = study.as_annotator(UNNAMED if annotator is None else annotator)
    returned, problems = [], list[str]()
    for document in track(documents, "Checking documents"):
        try:
            returned.append(ReturnedSession.of(document, study, own, checked.locations.identity()))
            if not replace:
                returned[-1].check_is_current()
            returned[-1].check_edits()
        except InputError as error:
            problems += error.problems
    sessions = Counter(each.document.exported.session for each in returned)
    problems += [
        f"{count} documents are of {name}." for name, count in sessions.items() if count > 1
    ]
    if problems:
        raise InputError(*problems, "Nothing was imported.")

    for each in returned:
        each.save()
    edits = {name: edited for each in returned for name, edited in each.edits.items()}
    parts = Counter(part for edited in edits.values() for part in edited.names)
    tally = ", ".join(f"{part} {count}" for part, count in parts.items())
    print(f"Interactions edited: {len(edits)}" + (f" ({tally})." if tally else "."))
    if grown := [name for name, edited in edits.items() if edited.has_grown]:
        print("Now longer, so to be accepted with `deixis review`:", *grown, sep="\n  ")
    if outvoted := [name for each in returned for name in each.outvoted()]:
        print("Another label counts until you settle it in review:", *outvoted, sep="\n  ")
    if others := sorted({tier for each in documents for tier in each.other_tiers}):
        warn(f"These tiers aren't imported: {', '.join(others)}.")


def _files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        found = [
            file for file in files_under(path) if file == path or file.suffix.lower() == ".eaf"
        ]
        if not found:
            raise InputError(f"{path}: no .eaf file is there.")
        files += found
    return list(dict.fromkeys(files))
