"""`deixis record` and `deixis import`, which make a session."""

from pathlib import Path
from typing import Annotated, Any

import typer

from deixis.cli.arguments import PluginFiles, Settings, SpecFile, open_spec
from deixis.kit.errors import InputError
from deixis.kit.progress import stdout, warn
from deixis.kit.withdrawals import Withdrawals
from deixis.plugins.registry import Registry
from deixis.spec.locations import Locations
from deixis.spec.overrides import parse_settings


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
    if not summary.good:
        raise typer.Exit(1)


def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    to: Annotated[Path, typer.Option(metavar="SESSION", help="A new or existing session.")],
    participant: Annotated[str, typer.Option(metavar="ID", help="Who was recorded.")],
    condition: Annotated[str | None, typer.Option(help="The experimental condition.")] = None,
    environment: Annotated[str | None, typer.Option(help="Where it took place.")] = None,
    spec: Annotated[
        Path | None, typer.Option(help="Check the id against this spec's participants.")
    ] = None,
    use: Annotated[
        str | None, typer.Option(metavar="IMPORTER", help="Read every path with this importer.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="IMPORTER.KEY=VALUE", help="An option; repeatable."),
    ] = None,
    plugins: PluginFiles = None,
) -> None:
    """Copy recordings into a new session, or add them to one."""
    from deixis.recorder.importing import import_paths
    from deixis.sessions.overview import stream_table
    from deixis.sessions.reader import Session
    from deixis.study.participants import Participants

    options: dict[str, dict[str, Any]] = {}
    for setting, value in parse_settings(settings or ()).items():
        importer, _, key = setting.partition(".")
        if not key:
            raise InputError(f"--set {setting}: name the importer too, as in `media.name=exo`.")
        options.setdefault(importer, {})[key] = value
    participant, folder = participant.strip(), to.resolve().parent
    locations = Locations.in_folder(folder.parent)
    if spec:
        locations = open_spec(spec, None, plugins, ("study",)).locations
        Participants.of(locations.study).check(participant)
    elif participant in Withdrawals(locations.study.withdrawals):
        raise InputError(f'"{participant}" has withdrawn from this study. Use a new id.')
    if spec or locations.exists:
        # Any folder but the study's own may hold other studies' sessions too.
        locations.note("sessions", folder if folder == locations.study.sessions else to)
    registry = Registry(plugins or ())
    report = import_paths(paths, to, participant, registry, use, options, condition, environment)
    for path in report.skipped:
        print(f"{path} is in {to} already.")
    for lack in report.lacks:
        warn(lack)
    if report.devices:
        print(f"Imported {', '.join(dict.fromkeys(report.devices))} into {to}")
        stdout.print(stream_table(Session(to)))
