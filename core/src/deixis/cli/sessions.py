"""`deixis inspect`, which looks into a session."""

import json
from pathlib import Path
from typing import Annotated

import typer

from deixis.cli.arguments import AsJson
from deixis.kit.digests import files_under
from deixis.kit.errors import InputError
from deixis.kit.progress import counter, say, stdout


def inspect(
    path: Annotated[Path, typer.Argument(metavar="SESSION", help="A session's folder.")],
    as_json: AsJson = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Read all the data and compare it with its checksums.")
    ] = False,
) -> None:
    """List a session's streams, each on its own clock."""
    from deixis.sessions.overview import describe, stream_table
    from deixis.sessions.reader import Session

    session = Session(path)
    manifest = session.manifest
    if verify:
        total_bytes = sum(file.stat().st_size for file in files_under(path))
        with counter("Bytes verified", total_bytes) as advance:
            damage = [fault for stream in session.all_streams for fault in stream.verify(advance)]
        unchecked = sum(stream.unchecked for stream in session.all_streams)
        if unchecked and manifest.ended in ("finished", "imported"):
            damage.append(f"{path}: the checksums of {unchecked} items are missing.")
        if damage:
            raise InputError(*damage, "Restore the session from a copy.")
        say("Every checksum matches.")
        if unchecked:
            say(f"The last {unchecked} items have no checksum: the recorder didn't finish.")
    facts = {"id", "participant", "condition", "environment", "simulated", "ended"}
    problems = manifest.problems + [lack for each in manifest.imports for lack in each.lacks]
    problems += session.losses
    if as_json:
        streams = [describe(stream) for stream in session.streams.values()]
        overview = manifest.model_dump(include=facts) | {"problems": problems, "streams": streams}
        print(json.dumps(overview, indent=2))
        return
    for fact, value in manifest.model_dump(include=facts).items():
        if value:
            print(f"{fact.capitalize()}: {'yes' if value is True else value}")
    if not manifest.ended:
        print("It is still being recorded, or the recorder was killed.")
    stdout.print(stream_table(session))
    if session.superseded:
        print(
            f"Stored but superseded: {', '.join(each.folder.name for each in session.superseded)}"
        )
    for problem in problems:
        print(f"Problem: {problem}")
