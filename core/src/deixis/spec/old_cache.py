"""What Deixis 0.1 kept in the cache: the lists of a study's exports and output folders."""

from collections.abc import Collection, Iterable, Iterator
from itertools import product
from pathlib import Path

from deixis.kit.digests import digest
from deixis.kit.files import read_json
from deixis.kit.withdrawals import participant_key
from deixis.spec.locations import CACHE, Location, Locations, cache_root

EXPORTS = "exports.json"


def roots(spec_folder: Path) -> list[Path]:
    return list(dict.fromkeys([cache_root(spec_folder), (spec_folder / CACHE).resolve()]))


def participant_folders(root: Path, ids: Iterable[str]) -> list[Path]:
    """They lay in the cache's root, whichever study they were of."""
    folders = (root / f"participant-{digest(each)[:16]}" for each in sorted({*ids}))
    return [folder for folder in folders if folder.is_dir()]


def output_folders(root: Path) -> list[Path]:
    return [root.parent / read_json(note) for note in sorted(root.glob("outputs/[!.]*.json"))]


def is_own(root: Path, locations: Locations, spec_folder: Path) -> bool:
    """Whether nothing suggests that another study has used this cache."""
    outputs = output_folders(root)
    is_beside = root in (spec_folder / CACHE, locations.home / CACHE)
    return is_beside or (bool(outputs) and all(locations.home in out.parents for out in outputs))


def notes(locations: Locations, spec_folder: Path, ids: Collection[str]) -> Iterator[Location]:
    """The lists as entries of the study's own record."""
    for root, participant in product(roots(spec_folder), sorted(ids)):
        for file in (folder / EXPORTS for folder in participant_folders(root, [participant])):
            for path, facts in read_json(file)["exports"].items() if file.exists() else ():
                held = [participant_key(participant)]
                yield locations.location("export", Path(path), **facts, participants=held)
    for root in roots(spec_folder):
        outputs = output_folders(root)
        if not is_own(root, locations, spec_folder):
            outputs = [out for out in outputs if spec_folder in out.parents]
        yield from (locations.location("output", out) for out in outputs)


def migrate(locations: Locations, spec_folder: Path, ids: Collection[str]) -> None:
    """Copies the lists into the study's record, after which deleting the cache loses nothing."""
    known, found = locations.read().locations, notes(locations, spec_folder, ids)
    if new := [each for each in found if each not in known]:
        with locations.editing() as record:
            record.locations += [each for each in new if each not in record.locations]
