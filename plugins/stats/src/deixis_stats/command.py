import json
from typing import Annotated

import typer

from deixis.cli import AsJson, PluginFiles, Settings, SpecFile, open_spec
from deixis.kit import say, stdout


def stats(
    spec: SpecFile,
    released: Annotated[
        bool, typer.Option("--released", help="Count only what an export would hold.")
    ] = False,
    accepted: Annotated[
        bool, typer.Option("--accepted", help="Like --released, but only accepted interactions.")
    ] = False,
    as_json: AsJson = False,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Count a study's sessions, interactions and frames, and tally its surveys."""
    checked = open_spec(spec, settings, plugins, ("study", "prepare", "executor"))

    from deixis.prepare import prepare
    from deixis.study import Names, select
    from deixis_stats import amounts, surveys, tables

    with checked.sections.executor.build() as executor:
        study = prepare(checked, executor)
    released |= accepted
    if released:
        selection = select(study, False if accepted else None)
        interactions = selection.released
        for omission in selection.omissions(study):
            say(f"Not counted: {omission}")
    else:
        interactions = amounts.not_rejected(study)
    names = Names(study.participants)
    rows = amounts.breakdown(study, interactions, names)
    listed = study.participants.listed or {}
    counted = {study.sessions[each].participant for each in interactions} if released else listed
    people = [listed[each] for each in listed if each in counted]
    tallies = surveys.tallies(
        [p for p in people if not study.participants.has_withdrawn(p.id)], names
    )
    if as_json:
        print(json.dumps({"simulated": study.simulated, **rows, "surveys": tallies}, indent=2))
        return
    if study.simulated:
        print("These sessions are simulated.")
    stdout.print(tables.breakdown_table(rows))
    if tallies:
        stdout.print("", tables.survey_table(tallies))
