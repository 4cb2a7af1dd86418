"""What the cache holds, and the trimming of it."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from deixis.kit.cache import Cache
from deixis.kit.files import UNFINISHED

DAY_S = 86_400


@dataclass(frozen=True)
class Entry:
    path: Path
    stage: str
    size_bytes: int
    idle_days: float

    def delete(self) -> None:
        # Renamed first: an interruption must not leave half an entry that looks whole.
        doomed = self.path.rename(self.path.with_name(f"{UNFINISHED}{self.path.name}"))
        shutil.rmtree(doomed) if doomed.is_dir() else doomed.unlink()


def entries(cache: Cache) -> list[Entry]:
    owners = [cache.owned_by(None), *cache.root.glob("participant-*")]
    return [
        Entry(
            path,
            path.parent.name,
            sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()),
            (time.time() - path.stat().st_mtime) / DAY_S,
        )
        for owner in owners
        for path in owner.glob("*/*")
    ]


def prune(cache: Cache, idle_days: float) -> list[Entry]:
    """Deletes what has been unused for so long, and what an interrupted run left a day ago."""
    stale = [
        entry
        for entry in entries(cache)
        if entry.idle_days >= (min(idle_days, 1) if UNFINISHED in entry.path.name else idle_days)
    ]
    for entry in stale:
        entry.delete()
    return stale
