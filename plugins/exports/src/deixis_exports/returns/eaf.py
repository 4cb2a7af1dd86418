"""Reads an `.eaf` of the `elan` export after someone has edited it."""

import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from pympi import Eaf

from deixis import InputError
from deixis_exports.elan_gestures import Annotation
from deixis_exports.elan_tiers import EXPORTED, PARTS, PROPERTY, Exported, Tiers

MAX_BYTES = 1 << 26
_LANE = re.compile(r"-\d+$")


@dataclass(frozen=True)
class Document:
    file: Path
    exported: Exported
    tiers: Tiers
    """Those of the export, each with its further lanes. Tiers that someone added are left out."""
    other_tiers: list[str]


def read_document(file: Path) -> Document:
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file}: an ELAN document may be at most {MAX_BYTES >> 20} MiB.")
    tiers: Tiers = {name: [] for name in ("interaction", *PARTS)}
    try:
        eaf = Eaf(file, suppress_version_warning=True)
        known = [name for name in eaf.tiers if _LANE.sub("", name) in tiers]
        rows = {name: eaf.get_annotation_data_for_tier(name) for name in known}
    except Exception as error:  # pympi raises a bare `Exception`
        raise InputError(f"{file}: not an ELAN document ({error!r}). Save it again.") from None
    try:
        exported = EXPORTED.validate_json(dict(eaf.properties).get(PROPERTY) or "")
    except ValidationError:
        raise InputError(
            f"{file} is not from this version's `elan` export, so its times can't be placed. "
            "Export the study again, and edit that file."
        ) from None

    if missing := [name for name in tiers if name not in rows]:
        raise InputError(f'{file}: the tier "{missing[0]}" was deleted or renamed. Restore it.')
    for name, annotations in rows.items():
        own = tiers[_LANE.sub("", name)]
        for start_ms, end_ms, text, *_ in annotations:
            if start_ms is None or end_ms is None:
                raise InputError(f'{file}: "{text}" in the tier "{name}" has no time. Align it.')
            if text.strip():
                own.append(Annotation(start_ms, end_ms, text.strip()))
        own.sort()
    return Document(file, exported, tiers, [name for name in eaf.tiers if name not in known])
