"""Files and folders that appear whole or not at all."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from deixis.kit.errors import InputError

NAME = r"[^\W_][\w-]{0,63}"
"""A name that is safe for a file on every system."""
UNFINISHED = ".unfinished-"
"""How the name of something still being written begins."""


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Yields a free path to make a file or folder at, which becomes `path` if the block ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{UNFINISHED}{uuid4().hex[:12]}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with whole(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def write_jsonl(path: Path, rows: Iterable[Any]) -> None:
    with whole(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_jsonl(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def check_name(name: str, what: str) -> str:
    if not re.fullmatch(NAME, name):
        raise InputError(
            f'"{name}" can\'t name a {what}: use up to 64 letters, digits, "-" and "_", and begin '
            "with a letter or digit."
        )
    return name


def as_name(text: str) -> str:
    """The nearest valid name: `Left cam (2)` gives `Left-cam-2`."""
    return re.sub(r"[^\w-]+", "-", text).strip("-_")[:56] or "unnamed"
