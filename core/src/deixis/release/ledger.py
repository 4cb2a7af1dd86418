"""Which exports hold whom, so that a withdrawal can name them."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from deixis.kit.cache import Cache
from deixis.kit.files import read_json, write_json

VERSION = 1
LEDGER = "exports.json"
"""It lies in the participant's part of the cache, where pruning leaves it."""


def note_export(cache: Cache, participants: Iterable[str], folder: Path, format_name: str) -> None:
    entry = {"format": format_name, "date": datetime.now(UTC).date().isoformat()}
    for participant in participants:
        with cache.lock(LEDGER, participant):
            exports = exports_of(cache, participant) | {str(folder): entry}
            file = cache.owned_by(participant) / LEDGER
            write_json(file, {"version": VERSION, "exports": exports})


def exports_of(cache: Cache, participant: str) -> dict[str, dict[str, str]]:
    """`format` and `date`, by the folder that was written."""
    file = cache.owned_by(participant) / LEDGER
    return dict(read_json(file)["exports"]) if file.exists() else {}
