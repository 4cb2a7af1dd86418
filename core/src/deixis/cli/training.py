"""The commands that train a model, and score one."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Column, Table

from deixis.cli.arguments import AsJson, ModelFolder, PluginFiles, Settings, SpecFile, open_spec
from deixis.kit.progress import say, stdout, warn
from deixis.spec.overrides import parse_settings

if TYPE_CHECKING:
    from deixis.contracts.reporter import Summary

FEW_GROUPS = 5


def run(
    spec: SpecFile,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where to write.", show_default="out/NAME beside the spec"
        ),
    ] = None,
    settings: Settings = None,
    until: Annotated[
        str | None,
        typer.Option(
            metavar="STAGE",
            help="Stop after record, sync, segment, transcribe, samples or features.",
        ),
    ] = None,
    plugins: PluginFiles = None,
) -> None:
    """Do whatever the spec asks for that isn't done yet."""
    checked = open_spec(spec, settings, plugins)

    from deixis.runner import stages

    done = stages.run(checked, out, until=until)
    for summary in done.summaries:
        stdout.print(_results_table(summary))
    if until is None and checked.sections.data is None:
        found = (done.out / "interactions.jsonl").read_bytes().count(b"\n")
        say(f"Found {found} interaction{'s' * (found != 1)}. Next: deixis review {spec}")
        say("No model was trained, as the spec has no `data` section.")
    print(f"Report: {done.reports[0]}" if done.reports else f"Output: {done.out}")


def _results_table(summary: "Summary") -> Table:
    count, groups, metrics = len(summary.test), summary.group_count, summary.metrics
    interval = (
        f" [95% interval over {groups} groups]" if groups > 1 else "; one group gives no interval"
    )
    if 1 < groups < FEW_GROUPS:
        interval += ", so few that it is very wide"
    table = Table(
        Column("", overflow="fold"),
        *(Column(f"{m} ({i.unit})", justify="right", no_wrap=True) for m, i in metrics.items()),
        title=f"{summary.title}: {count} test sample{'s' * (count != 1)}",
        caption=f"Mean over seeds{interval}",
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
        pad_edge=False,
    )
    for row in summary.rows:
        cells = (row.estimates[m].text() if m in row.estimates else "" for m in metrics)
        table.add_row(row.name, *cells, style=None if row.model else "dim")
        if row.reference:
            gains = (row.gains[m].text("+") if m in row.gains else "" for m in metrics)
            table.add_row(f"  over {row.reference_label}", *gains, style="dim")
    return table


def evaluate(
    model: ModelFolder,
    spec: SpecFile,
    as_json: AsJson = False,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Score a trained model on a spec's test data."""
    used = ("study", "prepare", "data", "metrics", "features", "executor")
    checked = open_spec(spec, settings, plugins, used)

    from deixis.runner import evaluation

    given = parse_settings(settings or ())
    of_model = {key: value for key, value in given.items() if key.startswith("model.")}
    result = evaluation.evaluate(model, checked, plugins or (), of_model)
    if result.overlap["images"]:
        warn(
            f"the model was trained on {result.overlap['images']} of these images "
            f"({result.overlap['samples']} of {result.n} samples), so the scores are too high."
        )
    if as_json:
        print(json.dumps({"n": result.n, "metrics": result.metrics, "overlap": result.overlap}))
    else:
        print(f"{result.n} test sample{'s' * (result.n != 1)}")
        for metric, value in result.metrics.items():
            print(f"{metric}: {value:.1f} {result.units[metric]}".replace(" %", "%"))
