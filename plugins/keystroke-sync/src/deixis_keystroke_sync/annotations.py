"""Reads the annotations in ELAN's and Praat's own files."""

from pathlib import Path
from typing import NamedTuple

from deixis import InputError
from deixis.kit import as_name


class Annotation(NamedTuple):
    """A moment has no length."""

    start_s: float
    end_s: float
    label: str
    tier: str
    """ELAN's or Praat's tier, or BORIS's behaviour."""
    where: str


def read_elan(path: Path, device: str) -> list[Annotation]:
    from pympi import Eaf

    try:
        document = Eaf(path, suppress_version_warning=True)
        media = document.media_descriptors or [{}]
        own = next((m for m in media if device in as_name(m.get("MEDIA_URL", "")[-56:])), media[0])
        origin_ms = int(own.get("TIME_ORIGIN") or 0)
        # Deixis's own export says when each device began. Its media files have other names.
        origin_ms -= int(dict(document.properties).get(f"starts_ms.{device}", 0))
        return [
            Annotation(
                (start + origin_ms) / 1e3, (end + origin_ms) / 1e3, text, tier, f"{path}: {tier}"
            )
            for tier, (aligned, *_) in document.tiers.items()
            if aligned  # other tiers only refer to these
            for start, end, text in document.get_annotation_data_for_tier(tier)
            if start is not None and end is not None
        ]
    except Exception as error:  # pympi raises a bare `Exception`
        raise InputError(f"{path}: not an ELAN document ({error!r}). Save it again.") from None


def read_praat(path: Path) -> list[Annotation]:
    """The intervals and points that have a label. An empty interval is the time between two."""
    from praatio.textgrid import openTextgrid

    try:
        grid = openTextgrid(str(path), False, "silence", duplicateNamesMode="rename")
    except Exception as error:  # praatio lets through whatever its parsing raises
        raise InputError(
            f"{path}: not a TextGrid in text form ({error!r}). In Praat, use Save > Save as text "
            "file."
        ) from None
    return [
        Annotation(times_s[0], times_s[-1], label, tier.name, f"{path}: {tier.name}")
        for tier in grid.tiers
        for *times_s, label in tier.entries
    ]
