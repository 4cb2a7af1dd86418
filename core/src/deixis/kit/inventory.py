"""What the cache holds, and the trimming of it."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from deixis.kit.cache import KEY, Cache
from deixis.kit.files import UNFINISHED, is_draft, remove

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
