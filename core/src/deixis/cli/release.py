"""The commands that export a study, and withdraw a participant."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from deixis.cli.arguments import PluginFiles, Settings, SpecFile, open_spec
from deixis.kit.errors import InputError, problems_of
from deixis.kit.progress import say, warn
from deixis.spec.loader import load_spec
from deixis.spec.overrides import parse_settings


def export(
    spec: SpecFile,
    format_name: Annotated[
        str,
        typer.Argument(metavar="FORMAT", help="refer360, huggingface, coco, elan, rerun, ..."),
    ],
    to: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    unreviewed: Annotated[
        bool | None,
        typer.Option(
            "--unreviewed/--accepted",
            help="Also the interactions that nobody has accepted, or none of them. By default "
            "they leave only a simulated study, or as stills for labelling.",
            show_default=False,
        ),
    ] = None,
    stream_texts: Annotated[
        bool,
        typer.Option(
            "--stream-texts", help="Also the free text in streams, which no reviewer has seen."
        ),
    ] = False,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a key of the spec, or the option FORMAT.KEY; repeatable.",
        ),
    ] = None,
    plugins: PluginFiles = None,
) -> None:
    """Write the accepted interactions of those who consented in another tool's format."""
    given, prefix = parse_settings(settings or ()), f"{format_name}."
    options = {key[len(prefix) :]: given.pop(key) for key in list(given) if key.startswith(prefix)}
    used = ("study", "prepare", "release", "data", "features", "executor")
    checked = load_spec(spec, given, plugins or (), used)
    try:
        part = checked.registry.part("exporter", format_name, options)
    except ValidationError as error:
        raise InputError(*problems_of(error, f"--set {prefix}")) from None

    from deixis.release import exporting
    from deixis.study.selection import counted, some_of

    done = exporting.export(checked, part, to, unreviewed=unreviewed, stream_texts=stream_texts)
    people = counted(len({each.participant for each in done.release.sessions}), "participant")
    print(f"Exported {counted(done.release.count, 'interaction')} of {people} to {to}")
    if done.blurred:
        print(
            f"Faces are blurred in {done.blurred:,} of them. DATASHEET.md says what else was done."
        )
    if done.omissions:
        print("Left out:", *done.omissions, sep="\n  ")
    for what, ids in done.covered.items():
        warn(
            f"A blur covers the {what} in {counted(len(ids), 'interaction')}: {some_of(ids)}. "
            "See them in `deixis review`, and reject those that are of no use."
        )
    if done.unreviewed:
        warn(
            f"Nobody has checked {done.unreviewed:,} of them for bystanders or mistakes. "
            "`deixis review` does that, and `--accepted` leaves the unchecked out."
        )


def withdraw(
    spec: SpecFile,
    participant: Annotated[str, typer.Argument(metavar="ID", help="Who withdraws.")],
    yes: Annotated[bool, typer.Option("--yes", help="Delete without asking.")] = False,
    settings: Settings = None,
) -> None:
    """Delete all that the study holds of a participant, and name what is beyond reach."""
    checked = open_spec(spec, settings, None, ("study",))

    from deixis.release.withdrawal import Withdrawal

    withdrawal = Withdrawal(checked, participant)
    doomed = [f"{each.path.resolve()}: {each.what}" for each in withdrawal.erasures] or [
        "Nothing: none of it is left."
    ]
    print(f"Withdrawing {participant} deletes, for good:", *doomed, sep="\n  ")
    print("It can't reach these, so see to them yourself:", *withdrawal.beyond_reach, sep="\n  ")
    if not yes and not typer.confirm(f"Withdraw {participant}?", err=True):
        say("Nothing was deleted.")
        raise typer.Exit(1)
    withdrawal.carry_out()
    record = checked.sections.study.withdrawals
    print(f"{participant} is withdrawn. Keep {record}: it keeps their sessions out if they return.")
