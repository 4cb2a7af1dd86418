"""Derived results, stored as `<owner>/<stage>/<key>` under one folder.

The owner is `shared`, or a participant: all that derives from one person's recordings lies in
one folder, and goes when that folder goes.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from filelock import FileLock

from deixis.kit.digests import digest, digest_file, digest_path
from deixis.kit.files import read_json, whole, write_json


def mark_used(entry: Path) -> None:
    """Spares an entry, if it exists, from `deixis cache --prune` for a while longer."""
    with suppress(OSError):
        os.utime(entry)


@dataclass(frozen=True)
class Cache:
    root: Path

    @classmethod
    def beside(cls, spec_folder: Path) -> Self:
        return cls(Path(os.environ.get("DEIXIS_CACHE") or spec_folder / ".deixis").resolve())

    def owned_by(self, participant: str | None) -> Path:
        if participant is None:
            return self.root / "shared"
        return self.root / f"participant-{digest(participant)[:16]}"

    def entry(
        self, stage: str, key: str, make: Callable[[Path], object], participant: str | None = None
    ) -> Path:
        """The folder of one result. If it is missing, `make` fills a fresh folder first.

        Of several processes that ask at once, one makes it and the others wait.
        """
        folder = self.owned_by(participant) / stage / key
        if not folder.exists():
            with self.lock(stage, key):
                if not folder.exists():
                    with whole(folder) as draft:
                        draft.mkdir()
                        make(draft)
        mark_used(folder)
        return folder

    def lock(self, stage: str, key: str) -> FileLock:
        """A lock across processes, which the system releases when its holder dies."""
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / digest(stage, key))

    def about(self, file: Path, question: str, answer: Callable[[Path], Any]) -> Any:
        """`answer(file)`, a JSON value, remembered until the file changes or moves."""
        stat = file.stat()
        key = digest(
            question, str(file.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
        )
        note = self.owned_by(None) / "files" / f"{key}.json"
        if not note.exists():
            write_json(note, answer(file))
        return read_json(note)

    def digest(self, path: Path) -> str:
        """The digest of a file's or a folder's content, without re-reading unchanged files."""
        return digest_path(path, lambda file: self.about(file, "digest", digest_file))
