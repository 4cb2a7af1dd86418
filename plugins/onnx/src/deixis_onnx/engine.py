"""Converts a tower on first use, and keeps the result for every study on this machine."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import onnxruntime

from deixis.kit import digest, prune, revision, say, warn, weights_cache
from deixis.learn import Engine, Tensors, Tower
from deixis.plugins import module_digest
from deixis_onnx.graphs import UnconvertibleError, opened

GRAPH = "tower.onnx"
IDLE_DAYS = 30
FEWEST_WEIGHTS = 5_000_000
"""A smaller backbone is quick in torch, and wouldn't repay the seconds that converting takes."""


class OnnxEngine(Engine):
    def convert(self, tower: Tower, inputs: Tensors) -> Callable[..., Tensors]:
        try:
            folder = weights_cache().entry("onnx", _key(tower), partial(_write, tower, inputs))
        except UnconvertibleError as error:
            if str(error):
                warn(f"{tower.name} runs in torch, which is slower: {error}")
            return tower.in_torch
        return opened(folder / GRAPH, tower.takes_images)


def _key(tower: Tower) -> str:
    """The same for all models with these weights, unless they differ in an option of this tower."""
    cache, options = weights_cache(), tower.part.options
    checkpoints = options.checkpoints()
    method = tower.name.rpartition(".")[2]
    needed = getattr(tower.backbone, "tower_options", {}).get(method)
    changes: dict[str, str | None] = {}
    for name, value in options:
        if value not in checkpoints:
            if needed is not None and name not in needed:
                changes[name] = None
        elif isinstance(value, str):  # a trained model pins the hub's commit, and a spec may not
            changes[name] = f"{value.partition('@')[0]}@{revision(value, cache)}"
    part = replace(tower.part, options=options.model_copy(update=changes))
    code = module_digest("deixis_onnx")
    return digest(part.fingerprint(cache), tower.key, code, onnxruntime.__version__)


def _write(tower: Tower, inputs: Tensors, folder: Path) -> None:
    tower.backbone.load_deferred()
    if sum(each.numel() for each in tower.backbone.parameters()) < FEWEST_WEIGHTS:
        raise UnconvertibleError
    part = "image encoder" if tower.takes_images else "other layers"
    say(f"Converting {tower.part.name}'s {part} for ONNX Runtime, which is done only once")
    prune(weights_cache(), IDLE_DAYS)  # each upgrade leaves its conversions behind
    from deixis_onnx.export import export  # slow to import, and seldom needed

    export(tower, inputs, folder / GRAPH)
