"""Finds pretrained weights: a local file or folder, or `owner/name[@revision]` on the hub."""

import functools
import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from deixis.kit.cache import Cache
from deixis.kit.digests import digest_path
from deixis.kit.errors import InputError
from deixis.kit.progress import say

SETTINGS = (".json", ".txt", ".model", ".jinja")
WEIGHTS_BY_PREFERENCE = (".safetensors", ".bin")


def locate(checkpoint: Path | str) -> Path:
    """Where the checkpoint lies on this machine. The hub is asked only if it isn't here yet."""
    if isinstance(checkpoint, Path):
        if not checkpoint.exists():
            raise InputError(f"{checkpoint}: no such checkpoint.")
        return checkpoint
    repository, _, pinned = checkpoint.partition("@")
    return _downloaded(repository, pinned or None) or _download(repository, pinned or None)


def revision(checkpoint: Path | str, cache: Cache | None) -> str:
    """The hub's commit, or the digest of local weights."""
    found = locate(checkpoint)
    if isinstance(checkpoint, str):
        return found.name
    return cache.digest(found) if cache else digest_path(found)


def weights_cache() -> Cache:
    """For what is made from pretrained weights, such as a conversion to another format.

    It lies beside the hub's downloads, so that all studies on this machine share it. Damaged
    weights give wrong answers and no error, so each entry is checked before it is used.
    """
    from huggingface_hub import cached_assets_path

    with suppress(OSError):
        if os.access(folder := cached_assets_path("deixis", "weights"), os.W_OK):
            return Cache(folder, is_checked=True)
    return Cache(Path(_scratch_folder().name))


@functools.cache
def _scratch_folder() -> TemporaryDirectory[str]:
    say("The hub's cache is read-only, so weights are converted anew. Set HF_ASSETS_CACHE.")
    return TemporaryDirectory()


def _downloaded(repository: str, pinned: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    for name in ("config.json", "open_clip_config.json"):
        try:
            config = try_to_load_from_cache(repository, name, revision=pinned)
        except HFValidationError:
            return None
        if isinstance(config, str) and _has_weights(Path(config).parent):
            return Path(config).parent
    return None


def _has_weights(folder: Path) -> bool:
    """Whether a download finished: weights come last, and `-of-N` counts their shards."""
    weights = [file for file in folder.iterdir() if file.suffix in WEIGHTS_BY_PREFERENCE]
    shards = [file.stem.rpartition("-of-")[2] for file in weights if "-of-" in file.stem]
    return bool(weights) and all(shards.count(total) == int(total) for total in shards)


def _download(repository: str, pinned: str | None) -> Path:
    from huggingface_hub import model_info, snapshot_download

    say(f"Downloading {repository}")
    try:
        info = model_info(repository, revision=pinned)
        names = [file.rfilename for file in info.siblings or () if "/" not in file.rfilename]
        settings = [name for name in names if name.endswith(SETTINGS)]
        snapshot_download(repository, revision=pinned, allow_patterns=settings)
        for suffix in WEIGHTS_BY_PREFERENCE:
            if weights := [name for name in names if name.endswith(suffix)]:
                return Path(snapshot_download(repository, revision=pinned, allow_patterns=weights))
    except Exception as error:  # the hub's client raises its HTTP library's errors, too
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f'"{repository}" is no folder here and could not be downloaded ({cause}). Check the '
            "name, run `deixis fetch` where there is a network, or give a checkpoint's folder."
        ) from error
    raise InputError(f'"{repository}" has no safetensors or PyTorch weights on the hub.')
