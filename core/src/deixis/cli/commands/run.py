from pathlib import Path
from typing import Annotated

import typer

from deixis.cli.arguments import PluginFiles, Settings, SpecFile, open_spec
from deixis.kit.progress import stdout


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
            metavar="STAGE", help="Stop after record, sync, segment, transcribe or features."
        ),
    ] = None,
    plugins: PluginFiles = None,
) -> None:
    """Do whatever the spec asks for that isn't done yet."""
    checked = open_spec(spec, settings, plugins)

    from deixis.report.files import REPORT
    from deixis.report.terminal import results_table
    from deixis.runner import stages

    done = stages.run(checked, out, until=until)
    for summary in done.summaries:
        stdout.print(results_table(summary))
    print(f"Report: {done.out / REPORT}" if done.summaries else f"Output: {done.out}")
