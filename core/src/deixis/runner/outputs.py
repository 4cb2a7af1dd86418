"""Where a spec's runs have written, so that a withdrawal can reach their reports."""

from pathlib import Path

from deixis.kit.digests import digest
from deixis.kit.files import read_json, write_json
from deixis.spec.loader import Spec


def output_folder(spec: Spec, out: str | Path | None) -> Path:
    """`out`, or else `out/<the spec's name>` beside the spec. It is made and remembered."""
    folder = (spec.folder / "out" / spec.name if out is None else Path(out)).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    # Relative where it can be, so that a study's copy remembers its own outputs.
    home = spec.cache.root.parent
    noted = (folder.relative_to(home) if folder.is_relative_to(home) else folder).as_posix()
    write_json(spec.cache.root / "outputs" / f"{digest(noted)}.json", noted)
    return folder


def output_folders(spec: Spec) -> list[Path]:
    """The output folders that still exist, of every spec that shares this cache or this folder."""
    root = spec.cache.root
    remembered = (root.parent / read_json(note) for note in root.glob("outputs/[!.]*.json"))
    return sorted(
        {folder for folder in (*remembered, *spec.folder.glob("out/*")) if folder.is_dir()}
    )
