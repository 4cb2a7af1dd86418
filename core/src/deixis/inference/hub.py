"""Finds a model's folder: on this machine, or as `owner/name[@revision]` on the hub."""

import re
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import AnyUrl, BaseModel

from deixis.kit.checkpoints import weights_cache
from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.plugins.installing import how_to_install
from deixis.plugins.part import Part

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?", re.ASCII)


def is_hub_name(model: str | Path) -> bool:
    """`out/typo` is a mistyped path wherever `out` exists, and the hub isn't asked for it."""
    path = Path(model)
    if path.exists() or not HUB_NAME.fullmatch(path.as_posix()):
        return False
    return "@" in path.as_posix() or not path.parent.exists()


def download(name: str) -> Path:
    """The model's folder in the hub's cache. Without a network, it is the last one downloaded."""
    try:
        from huggingface_hub import hf_hub_download, snapshot_download
    except ImportError:
        install = how_to_install("core", "hub")
        raise InputError(f'"{name}" is no folder here, and the hub needs {install}.') from None

    repository, _, revision = name.partition("@")
    try:
        # This one first, so that a large repository that is no Deixis model isn't downloaded.
        hf_hub_download(repository, "model.json", revision=revision or None)
        snapshot = Path(snapshot_download(repository, revision=revision or None))
    except Exception as error:  # the hub's client raises its HTTP library's errors, too
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f'"{name}" is no folder here, and no model that `deixis pack` made could be downloaded '
            f"under that name ({cause}). Check the name. A private one needs `hf auth login`."
        ) from error
    # A snapshot holds only links, and the paths in a spec start where its file really lies.
    copy = partial(shutil.copytree, snapshot, dirs_exist_ok=True)
    return weights_cache().entry("models", digest(repository, snapshot.name), copy)


def places_in(value: Any, key: str) -> Iterator[tuple[str, Path | AnyUrl]]:
    """Each path and address among a part's options, at any depth, with its dotted key."""
    if isinstance(value, Path | AnyUrl):
        yield key, value
    elif isinstance(value, Part):
        yield from places_in(value.options, key)
    elif isinstance(value, BaseModel):
        yield from places_in(vars(value), key)
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from places_in(inner, f"{key}.{name}")
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from places_in(inner, key)
