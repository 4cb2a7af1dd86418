"""`deixis init`."""

from pathlib import Path
from typing import Annotated

import typer

from deixis import InputError
from deixis.kit import say

TEMPLATE = Path(__file__).with_name("template")
FILES = {
    "pipeline.yaml": "pipeline.yaml",
    "participants.csv": "participants.csv",
    # Under its own name, it would make Git and build tools ignore files of this package.
    ".gitignore": "gitignore",
}


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the study will live.")],
) -> None:
    """Write the quickstart: a simulated study, from recording to report. Overwrites nothing."""
    if any(path.is_file() for path in (folder, *folder.parents)):
        raise InputError(f"{folder} can't be a folder, as a file is in the way. Give another name.")
    folder.mkdir(parents=True, exist_ok=True)
    # Made-up consent must never come to stand for real people who have the same ids.
    has_sessions = any((folder / "sessions").glob("*"))
    for name, source in FILES.items():
        path, content = folder / name, (TEMPLATE / source).read_bytes()
        if path.exists():
            if path.read_bytes() != content:
                say(f"Kept your {path}. The quickstart's own is {TEMPLATE / source}.")
        elif name != "participants.csv" or not has_sessions:
            path.write_bytes(content)
    say(f"Next: deixis run {folder / 'pipeline.yaml'}")
