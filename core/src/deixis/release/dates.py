"""Keeps the date and time of a recording out of exports. Some clocks count in Unix time."""

import hashlib
import re
from typing import Any

UNIX_NS = 10**18
"""September 2001. No clock that counts from a boot gets this far."""
_UNIX_MS = re.compile(r"(?<=-)[12]\d{12}(?!\d)")
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_TIME_FIELD = re.compile(r"stamp|time|unix|epoch|utc|date|^(t|ts|secs?)$|_[nmu]?s$", re.IGNORECASE)


def undated_id(name: str, secret: str | None) -> str:
    """An interaction's or a sample's id, with any Unix time in it moved by a secret amount.

    The amount depends on the session, so ids tell nothing of the time between sessions either.
    `secret` is the study's identity, which never changes and is in no export.
    """
    if secret is None or not (first := _UNIX_MS.search(name)):
        return name
    shift_ms = int.from_bytes(hashlib.sha256(f"{secret}/{name[: first.start()]}".encode()).digest())
    return _UNIX_MS.sub(lambda found: f"{(int(found[0]) + shift_ms) % 10**9:09}", name)


def study_mark(secret: str) -> str:
    """What an export may carry to be known as a study's, given that study's identity."""
    return hashlib.sha256(f"mark of {secret}".encode()).hexdigest()[:16]


def undated(data: Any) -> Any:
    """A stream's JSON value without the fields, at any depth, that hold a Unix time."""
    if isinstance(data, dict):
        return {key: undated(each) for key, each in data.items() if not _is_date(key, each)}
    return list(map(undated, data)) if isinstance(data, list) else data


def _is_date(key: str, value: object) -> bool:
    """From 2001 to 2065, in the unit that the key ends with, or else in any."""
    if not isinstance(value, int | float) or not _TIME_FIELD.search(key):
        return False
    unit = key.rpartition("_")[2]
    per_second = [_PER_SECOND[unit]] if unit in _PER_SECOND else _PER_SECOND.values()
    return any(1e9 <= value / each < 3e9 for each in per_second)
