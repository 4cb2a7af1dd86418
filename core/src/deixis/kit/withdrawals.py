"""The record of who withdrew, and when two ids are one person."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any
from unicodedata import normalize

from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.files import file_lock, read_json, write_json

VERSION = 1


@lru_cache(1 << 14)
def participant_key(participant: str) -> str:
    """Stands for one person, whatever the case or the spaces in their id."""
    return digest("".join(normalize("NFKC", participant).split()).upper())[:16]


def hashed_name(form: str, salt: str) -> str:
    return blake2b(form.encode(), digest_size=10, key=salt.encode()).hexdigest()


@dataclass(frozen=True)
class Withdrawals:
    """`withdrawals.json`. Each question reads it again, so work in progress sees a new entry."""

    file: Path

    def __contains__(self, participant: str) -> bool:
        return participant_key(participant) in map(participant_key, self.ids())

    def ids(self) -> frozenset[str]:
        return frozenset(self._read()["withdrawn"])

    def names(self) -> tuple[str, frozenset[str]]:
        """The salt, and the `hashed_name`s by which an export still recognises their names."""
        record = self._read()
        return record.get("salt", ""), frozenset(record.get("names", ()))

    def add(self, participant: str, name_forms: Iterable[str] = ()) -> None:
        with file_lock(self.file.with_name(f".{self.file.name}.lock")):
            record = self._read()
            if participant not in self:
                record["withdrawn"][participant] = datetime.now(UTC).date().isoformat()
            salt = record.setdefault("salt", secrets.token_hex(16))
            hashes = (hashed_name(form, salt) for form in name_forms)
            record["names"] = sorted({*record.get("names", ()), *hashes})
            write_json(self.file, record, durable=True)

    def _read(self) -> dict[str, Any]:
        if not self.file.exists():
            return {"version": VERSION, "withdrawn": {}}
        try:
            record = read_json(self.file)
            if record["version"] > VERSION:
                raise InputError(f"{self.file}: written by a newer Deixis. Upgrade to read it.")
            return {**record, "withdrawn": dict(record["withdrawn"])}
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self.file}: not a record of withdrawals ({error!r}). Restore it: without it, "
                "the data of someone who withdrew could be used."
            ) from None
