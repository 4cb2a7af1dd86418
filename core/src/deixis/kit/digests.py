"""Names for content, so that nothing is keyed by a path or a time."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import xxhash

BLOCK_BYTES = 1 << 20
"""How much of a large file to read at once."""


def digest(*values: object) -> str:
    """32 hex digits that stand for these JSON values."""
    return xxhash.xxh3_128_hexdigest(json.dumps(values, sort_keys=True).encode())


def digest_file(path: Path) -> str:
    """32 hex digits that stand for a file's content."""
    hasher = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            hasher.update(block)
    return hasher.hexdigest()


def digest_path(path: Path, of_file: Callable[[Path], str] = digest_file) -> str:
    """The digest of a file, or of the names and contents of a folder's files."""
    return digest(
        [(file.relative_to(path).as_posix(), of_file(file)) for file in files_under(path)]
    )


def files_under(path: Path) -> Iterable[Path]:
    """A folder's files in a fixed order, less hidden ones and bytecode; or the one file given."""
    if path.is_file():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file()
        and not any(part.startswith((".", "__pycache__")) for part in file.relative_to(path).parts)
    )
