"""Names a conversion by what it is made from, so that models with the same weights share it."""

import inspect
from dataclasses import replace
from pathlib import Path

import onnxruntime

from deixis import Options
from deixis.kit import Cache, digest, revision
from deixis.learn import Backbone, Tower


def conversion_key(tower: Tower, cache: Cache) -> str:
    part = replace(tower.part, options=_options(tower, cache), code=_code(tower, cache))
    converter = cache.digest(Path(__file__).parent)
    return digest(part.fingerprint(cache), tower.key, converter, onnxruntime.__version__)


def _options(tower: Tower, cache: Cache) -> Options:
    """With each checkpoint pinned, as in a trained model, and without what the tower ignores."""
    options = tower.part.options
    checkpoints = options.checkpoints()
    method = tower.name.rpartition(".")[2]
    needed = tower.backbone.tower_options.get(method)
    changes: dict[str, str | None] = {}
    for name, value in options:
        if value in checkpoints:
            if isinstance(value, str):
                changes[name] = f"{value.partition('@')[0]}@{revision(value, cache)}"
        elif needed is not None and name not in needed:
            changes[name] = None
    return options.model_copy(update=changes)


def _code(tower: Tower, cache: Cache) -> str:
    """Of an installed backbone, only the packages of its class and its bases count. Upgrading
    what else they import, such as a head, then converts nothing again."""
    if tower.part.source.version is None:
        return tower.part.code
    digests = []
    for base in type(tower.backbone).__mro__:
        if issubclass(base, Backbone) and not base.__module__.startswith("deixis."):
            file = Path(inspect.getfile(base))
            is_in_package = file.with_name("__init__.py").exists()
            digests.append(cache.digest(file.parent if is_in_package else file))
    return digest(digests)
