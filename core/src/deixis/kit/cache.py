"""One study's derived results, stored as `<owner>/<stage>/<key>` under one folder.

The owner is `shared`, or a participant: all that derives from one person's recordings lies in
one folder, and goes when that folder goes.
"""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from deixis.kit.digests import digest, digest_file, digest_path
from deixis.kit.errors import InputError
from deixis.kit.files import (
    UNFINISHED,
    file_lock,
    is_draft,
    make_folder,
    read_json,
    remove,
    whole,
    write_json,
    write_text,
)
from deixis.kit.progress import warn
from deixis.kit.withdrawals import Withdrawals, participant_key

KEY = "[0-9a-f]{32,64}"
"""The name of an entry, which marks it as the cache's own. Pruning deletes nothing else."""
CHECKSUM = ".checksum"
"""Hidden, so that it is no part of its own entry's digest."""


def mark_used(entry: Path) -> None:
    """Spares an entry, if it exists, from `deixis cache --prune` for a while longer."""
    with suppress(OSError):
        os.utime(entry)


@dataclass(frozen=True)
class Cache:
    """A study's store of derived results. Each participant's lie in a folder of their own."""

    root: Path
    withdrawals: Withdrawals | None = None
    is_checked: bool = False
    """Whether an entry is read in full and compared with its checksum each time it is asked for."""

    def owned_by(self, participant: str | None) -> Path:
        if participant is None:
            return self.root / "shared"
        return self.root / f"participant-{participant_key(participant)}"

    def entry(
        self, stage: str, key: str, make: Callable[[Path], object], participant: str | None = None
    ) -> Path:
        """The folder of one result. If it is missing or damaged, `make` fills a fresh one first.

        Of several processes that ask at once, one makes it and the others wait.
        """
        key = key if re.fullmatch(KEY, key) else digest(key)
        folder = self.owned_by(participant) / stage / key
        if not self._is_usable(folder):
            with self.lock(stage, key), self.writing(participant):
                if not self._is_usable(folder):
                    self._fill(folder, make)
        mark_used(folder)
        return folder

    def _is_usable(self, folder: Path) -> bool:
        if not self.is_checked:
            return folder.exists()
        try:
            return (folder / CHECKSUM).read_bytes() == digest_path(folder).encode()
        except OSError:
            return False

    def _fill(self, folder: Path, make: Callable[[Path], object]) -> None:
        if (folder / CHECKSUM).exists():
            warn(f"{folder} is damaged, so it is made again.")
        remove(folder)
        with whole(folder) as draft:
            make_folder(draft)
            make(draft)
            if self.is_checked:
                write_text(draft / CHECKSUM, digest_path(draft))

    @contextmanager
    def writing(self, participant: str | None) -> Iterator[None]:
        """Surrounds any writing under `owned_by(participant)`, and undoes it if they withdraw.

        A withdrawal is recorded before it deletes, and this checks after writing. So whichever
        comes second removes the data, and neither waits for the other.
        """
        self._refuse_withdrawn(participant)
        try:
            yield
        finally:
            self._refuse_withdrawn(participant)

    def lock(self, stage: str, key: str) -> FileLock:
        """A lock across processes, which the system releases when its holder dies."""
        return file_lock(self.root / "locks" / digest(stage, key))

    def about(self, file: Path, question: str, answer: Callable[[Path], Any]) -> Any:
        """`answer(file)`, a JSON value, remembered until the file changes or moves."""
        note = self._notes / f"{digest(question, file_state(file))}.json"
        try:
            return read_json(note)
        except (FileNotFoundError, ValueError):  # missing or damaged
            write_json(note, answer(file))
        return read_json(note)

    def digest(self, path: Path) -> str:
        """The digest of a file's or a folder's content, without re-reading unchanged files."""
        return digest_path(path, lambda file: self.about(file, "digest", digest_file))

    @cached_property
    def _notes(self) -> Path:
        return self.owned_by(None) / "files"

    def _refuse_withdrawn(self, participant: str | None) -> None:
        if participant and self.withdrawals and participant in self.withdrawals:
            shutil.rmtree(self.owned_by(participant), ignore_errors=True)
            raise InputError(f"{participant} has withdrawn from the study.")


def file_state(file: Path) -> tuple[str, int, int, int, int]:
    """Changes whenever the file is written, replaced or moved."""
    stat = file.stat()
    return str(file.absolute()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


DAY_S = 86_400


@dataclass(frozen=True)
class Entry:
    path: Path
    stage: str
    size_bytes: int
    idle_days: float

    def delete(self) -> None:
        # Renamed first: an interruption must not leave half an entry that looks whole.
        doomed = self.path.with_name(UNFINISHED + self.path.name.removeprefix(UNFINISHED))
        remove(self.path.rename(doomed))


def entries(cache: Cache) -> list[Entry]:
    """Only what the cache itself made, whatever else lies in its folder."""
    owners = [cache.owned_by(None), *cache.root.glob(f"participant-{'[0-9a-f]' * 16}")]
    return [
        Entry(
            path,
            path.parent.name,
            sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()),
            (time.time() - path.stat().st_mtime) / DAY_S,
        )
        for owner in owners
        for path in owner.glob("*/*")
        if re.fullmatch(rf"{KEY}(\.json)?", path.name) or is_draft(path)
    ]


def prune(cache: Cache, idle_days: float) -> list[Entry]:
    """Deletes what has been unused for so long, and what an interrupted run left a day ago."""
    stale = [
        entry
        for entry in entries(cache)
        if entry.idle_days >= (min(idle_days, 1) if is_draft(entry.path) else idle_days)
    ]
    for entry in stale:
        entry.delete()
    return stale
