import os
from pathlib import Path
from typing import Annotated

import typer

from deixis_pupil.cloud import TOKEN_VARIABLE


def pupil_cloud(
    session: Annotated[Path, typer.Argument(metavar="SESSION", help="The session's folder.")],
    workspace: Annotated[
        str,
        typer.Option(
            metavar="ID",
            envvar="PUPIL_CLOUD_WORKSPACE",
            help="The Cloud workspace's id, which is in its web address.",
        ),
    ],
    recording: Annotated[
        str | None, typer.Option(help="The recording's id, if the session doesn't know it.")
    ] = None,
    url: Annotated[
        str, typer.Option(help="The address of Pupil Cloud's API.")
    ] = "https://api.cloud.pupil-labs.com/v2",
) -> None:
    """Fetch a session's recording from Pupil Cloud, with the token in PUPIL_CLOUD_TOKEN."""
    from tempfile import TemporaryDirectory
    from zipfile import is_zipfile

    from deixis import InputError, Session, import_paths
    from deixis.kit import UNFINISHED, stdout, warn
    from deixis_pupil.cloud.client import Cloud
    from deixis_pupil.cloud.matching import recordings_of

    target = Session(session.resolve())
    cloud = Cloud(url, workspace, os.environ.get(TOKEN_VARIABLE, ""))
    for recording_id in [recording] if recording else recordings_of(target, cloud):
        # In the session, so that a withdrawal deletes it if the download is killed.
        with TemporaryDirectory(prefix=UNFINISHED, dir=target.path) as scratch:
            cloud.download(recording_id, export := Path(scratch, "pupil-cloud.zip"))
            if not is_zipfile(export):
                raise InputError(
                    f"What Cloud sent for {recording_id} is not a ZIP file. Try again."
                )
            report = import_paths([export], target.path, target.participant, use="pupil")
        for lack in report.lacks:
            warn(lack)
        outcome = "was already in" if report.skipped else "is now in"
        stdout.print(f"The recording {recording_id} {outcome} {session}.", soft_wrap=True)
