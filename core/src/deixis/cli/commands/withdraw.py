from typing import Annotated

import typer

from deixis.cli.arguments import Settings, SpecFile, open_spec
from deixis.kit.progress import say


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
