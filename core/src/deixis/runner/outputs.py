"""Where a run writes."""

from pathlib import Path

from deixis.kit.files import make_folder
from deixis.spec.loader import Spec


def output_folder(spec: Spec, out: str | Path | None) -> Path:
    """`out`, or else `out/<the spec's name>` beside the spec. It is noted, and then made."""
    folder = (spec.folder / "out" / spec.name if out is None else Path(out)).resolve()
    spec.locations.note("output", folder)
    make_folder(folder)
    return folder
