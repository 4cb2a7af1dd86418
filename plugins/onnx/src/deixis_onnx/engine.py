"""Converts a tower on first use, and keeps the result for every study on this machine."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from deixis.kit import prune, say, warn, weights_cache
from deixis.learn import Engine, Tensors, Tower
from deixis_onnx.bfloat16 import has_bfloat16, in_bfloat16
from deixis_onnx.graphs import DISTORTED, UnconvertibleError, opened
from deixis_onnx.keys import conversion_key

GRAPH = "tower.onnx"
IDLE_DAYS = 30
FEWEST_WEIGHTS = 5_000_000
"""A smaller backbone is quick in torch, and wouldn't repay the seconds that converting takes."""


class OnnxEngine(Engine):
    def convert(self, tower: Tower, inputs: Tensors) -> Callable[..., Tensors]:
        cache = weights_cache()
        key = conversion_key(tower, cache)
        try:
            folder = cache.entry("onnx", key, partial(_write, tower, inputs))
        except UnconvertibleError as error:
            if str(error):
                warn(f"{tower.name} runs in torch, which is slower: {error}")
            return tower.in_torch
        if (folder / DISTORTED).exists() and has_bfloat16():
            return in_bfloat16(tower)
        return opened(folder / GRAPH, tower.takes_images)


def _write(tower: Tower, inputs: Tensors, folder: Path) -> None:
    tower.backbone.load_deferred()
    if sum(each.numel() for each in tower.backbone.parameters()) < FEWEST_WEIGHTS:
        raise UnconvertibleError
    part = "image encoder" if tower.takes_images else "other layers"
    say(f"Converting {tower.part.name}'s {part} for ONNX Runtime, which is done only once")
    prune(weights_cache(), IDLE_DAYS)  # each upgrade leaves its conversions behind
    from deixis_onnx.export import export  # slow to import, and seldom needed

    export(tower, inputs, folder / GRAPH)
