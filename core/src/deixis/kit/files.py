"""Files and folders that appear whole or not at all, closed to other accounts."""

import json
import os
import re
import shutil
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock

from deixis.kit.errors import InputError

NAME = r"[^\W_][\w-]{0,63}"
"""A name that is safe for a file on every system."""
UNFINISHED = ".unfinished-"
"""How the name of something still being written begins."""
RENAME_PAUSES_S = (0.01, 0.03, 0.1, 0.3, 0.6)


def _closed_bits(folder: Path) -> int:
    """The permissions that nothing new in this folder gets.

    The setgid bit is how people share a folder with a group, so there the group keeps its own.
    """
    return stat.S_IRWXO | (0 if folder.stat().st_mode & stat.S_ISGID else stat.S_IRWXG)


def make_folder(folder: Path) -> None:
    """Makes it and its parents, closed to other accounts. One that exists stays as it is."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(0o777 & ~_closed_bits(folder.parent), exist_ok=True)


def open_private(path: str | Path, flags: int) -> int:
    """An `opener` for `open`, whose new files are closed to other accounts."""
    return os.open(path, flags, 0o666 & ~_closed_bits(Path(path).parent))


def file_lock(path: Path, timeout_s: float = -1) -> FileLock:
    """A lock across processes, which the system releases when its holder dies."""
    make_folder(path.parent)
    return FileLock(path, timeout_s, mode=0o666 & ~_closed_bits(path.parent))


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Yields a free path to make a file or folder at, which becomes `path` if the block ends.

    It is closed to other accounts, unless it replaces something, whose permissions it keeps.
    """
    make_folder(path.parent)
    draft = path.with_name(f"{UNFINISHED}{uuid4().hex[:12]}{path.suffix}")
    try:
        yield draft
        closed = _closed_bits(path.parent)
        for each in (draft, *draft.rglob("*")):
            if not each.is_symlink():
                with suppress(OSError):  # some disks have no permissions to set
                    each.chmod(each.stat().st_mode & ~closed)
        with suppress(OSError):
            shutil.copymode(path, draft)
            if hasattr(os, "chown"):
                os.chown(draft, -1, path.stat().st_gid)
        if draft.is_dir() and path.is_dir():
            path.rmdir()  # Windows renames onto no folder, not even an empty one
        _rename(draft, path)
    finally:
        remove(draft)


def _rename(draft: Path, path: Path) -> None:
    """Windows refuses while a virus scanner or an indexer has either of them open."""
    for pause_s in RENAME_PAUSES_S:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause_s)
    draft.replace(path)


def is_draft(path: Path) -> bool:
    """Whether `whole` made it, and is still writing it or was killed."""
    return bool(re.fullmatch(rf"{re.escape(UNFINISHED)}[0-9a-f]+(\..*)?", path.name))


def remove(path: Path) -> None:
    """Deletes a file, a link or a folder, if it is there."""
    with suppress(FileNotFoundError):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def write_bytes(path: Path, content: bytes, *, durable: bool = False) -> None:
    """With `durable`, it outlasts a power cut once this returns."""
    with whole(path) as draft, open(draft, "wb", opener=open_private) as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    if durable and os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        with suppress(OSError):  # some network disks can't sync a folder
            os.fsync(folder)  # the new name is the folder's data
        os.close(folder)


def write_text(path: Path, text: str) -> None:
    """Writes a UTF-8 file, whole or not at all."""
    write_bytes(path, text.encode())


def write_json(path: Path, value: Any, *, durable: bool = False) -> None:
    """Writes a JSON file, whole or not at all. With `durable`, it survives a power cut."""
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    write_bytes(path, text.encode(), durable=durable)


def write_jsonl(path: Path, rows: Iterable[Any]) -> None:
    """Writes a line of JSON for each row, whole or not at all."""
    with whole(path) as draft, open(draft, "w", encoding="utf-8", opener=open_private) as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def read_json(path: Path) -> Any:
    """The value in a JSON file."""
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
