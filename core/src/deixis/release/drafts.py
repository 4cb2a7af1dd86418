"""An export is noted in the study's record first, and then appears whole or not at all."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from deixis.kit.files import file_lock, make_folder, remove, whole
from deixis.kit.withdrawals import participant_key
from deixis.spec.locations import Location, Locations


@contextmanager
def noted_export(
    locations: Locations, to: Path, format_name: str, participants: Iterable[str]
) -> Iterator[Path]:
    """Yields an empty folder, which becomes `to` if the block ends."""
    _remove_abandoned(locations)
    facts = {
        "format": format_name,
        "date": datetime.now(UTC).date().isoformat(),
        "participants": sorted(map(participant_key, participants)),
    }
    with whole(to) as draft, _lock(draft):
        location = locations.location("export", to, **facts, draft=draft.name)
        try:
            with locations.editing() as record:
                record.locations.append(location)
            make_folder(draft)
            yield draft
        except BaseException:
            _discard(locations, location, draft)
            raise
        # Noted as complete first: a kill in between then names too much, not too little.
        with locations.editing() as record:
            record.locations.append(location.model_copy(update={"draft": None}))
    _discard(locations, location, draft)


def drafts_of(locations: Locations, location: Location) -> list[Path]:
    """Where the unfinished export of this entry may lie."""
    places = locations.whereabouts(location) if location.draft else ()
    return [path.with_name(str(location.draft)) for path, is_own in places if is_own]


def _remove_abandoned(locations: Locations) -> None:
    for location in locations.read().locations:
        for draft in drafts_of(locations, location):
            if draft.parent.is_dir():
                with suppress(Timeout), _lock(draft, timeout_s=0):
                    _discard(locations, location, draft)


def _discard(locations: Locations, location: Location, draft: Path) -> None:
    remove(draft)
    with locations.editing() as record:
        record.locations = [each for each in record.locations if each != location]
    with suppress(PermissionError):  # Windows deletes it on release
        remove(Path(_lock(draft).lock_file))


def _lock(draft: Path, timeout_s: float = -1) -> FileLock:
    """Held while the draft is being written, which tells it from one that a kill left."""
    return file_lock(draft.with_name(f"{draft.name}.lock"), timeout_s)
