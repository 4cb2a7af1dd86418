from typing import Annotated

import typer

from deixis.cli.arguments import PluginFiles, Settings, SpecFile, open_spec
from deixis.kit.progress import stdout


def record(
    spec: SpecFile,
    participant: Annotated[str, typer.Option(metavar="ID", help="Who is recorded.")],
    condition: Annotated[str | None, typer.Option(help="The experimental condition.")] = None,
    environment: Annotated[str | None, typer.Option(help="Where it takes place.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0.1, help="End after this long.")] = None,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Record one session with the spec's sensors."""
    from deixis.recorder import recording
    from deixis.sessions.overview import stream_table
    from deixis.sessions.reader import Session

    rig = open_spec(spec, settings, plugins, only=("study", "record"))
    summary = recording.record(rig, participant, condition, environment, seconds)
    stdout.print(f"Saved {summary.seconds:.0f} s in {summary.path}", soft_wrap=True)
    stdout.print(stream_table(Session(summary.path)))
    stdout.print(summary.marks)
    for remark in summary.remarks:
        stdout.print(remark, soft_wrap=True)
    if summary.good:
        stdout.print("The take is good.", style="bold green")
    else:
        stdout.print(
            "The take has problems. Check them before the participant leaves:", style="red"
        )
    for problem in summary.problems:
        stdout.print(f"  {problem}", soft_wrap=True)
    if summary.cut_short:
        raise typer.Exit(1)
