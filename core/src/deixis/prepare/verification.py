"""Checks a session's files against their checksums, once for as long as they stay unchanged."""

from pathlib import Path

from deixis.kit.cache import Cache, file_state
from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.sessions.manifest import MANIFEST
from deixis.sessions.reader import Session

STAGE = "verified"


def verify(session: Session, cache: Cache) -> None:
    """Raises `InputError` for damaged data, before anything is derived from it."""

    def check(_: Path) -> None:
        # A stream that is only cut short is used as far as it goes, with a warning.
        streams = [each for each in session.all_streams if not each.lost]
        if damaged := [problem for each in streams for problem in each.verify()]:
            raise InputError(
                f"{session.path} is damaged: {' '.join(damaged)} Restore it from a copy, or take "
                f"that stream out of its {MANIFEST}."
            )

    files = sorted(file for each in session.all_streams for file in each.folder.glob("*"))
    cache.entry(STAGE, digest(list(map(file_state, files))), check, session.participant)
