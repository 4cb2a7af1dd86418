import json
from pathlib import Path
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
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Plot the gestures' timing: a .pdf, .png or .svg file."),
    ] = None,
    as_json: AsJson = False,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Count a study's interactions and frames, time its gestures and tally its surveys."""
    checked = open_spec(spec, settings, plugins, ("study", "prepare", "gestures", "executor"))

    from deixis.prepare import prepare
    from deixis.study import Names, select
    from deixis_stats import amounts, plots, surveys, tables, timing

    if plot:
        plots.check(plot)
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
    gestures = timing.gestures_in(study, interactions, checked.sections.gestures.deictic_words)
    summary = timing.summary(gestures)
    if plot:
        plots.save(gestures, plot, study.simulated)
    if as_json:
        found = {"simulated": study.simulated, **rows, "gestures": summary, "surveys": tallies}
        print(json.dumps(found, indent=2))
        return
    if study.simulated:
        print("These sessions are simulated.")
    stdout.print(tables.breakdown_table(rows))
    if gestures:
        stdout.print("", tables.timing_table(summary))
    if summary["lag"]:
        stdout.print("", tables.lag_histogram(timing.lags_s(gestures)))
    if tallies:
        stdout.print("", tables.survey_table(tallies))
