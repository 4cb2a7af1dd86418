"""Converts a tower on first use, and keeps the result for every study on this machine."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnxruntime
import torch

from deixis.kit import digest, prune, say, warn, weights_cache
from deixis.learn import Engine, Tensors, Tower
from deixis.plugins import module_digest

GRAPH = "tower.onnx"
IDLE_DAYS = 30
FEWEST_WEIGHTS = 5_000_000
"""A smaller backbone is quick in torch, and wouldn't repay the seconds that converting takes."""


class UnconvertibleError(Exception):
    """A tower is better left in torch. The message says why, if that is worth knowing."""


class OnnxEngine(Engine):
    def convert(self, tower: Tower, inputs: Tensors) -> Callable[..., Tensors]:
        cache, code = weights_cache(), module_digest("deixis_onnx")
        key = digest(tower.part.fingerprint(cache), tower.key, code, onnxruntime.__version__)
        try:
            folder = cache.entry("onnx", key, partial(_write, tower, inputs))
        except UnconvertibleError as error:
            if str(error):
                warn(f"{tower.name} runs in torch, which is slower: {error}")
            return tower.in_torch
        return opened(folder / GRAPH, tower.takes_images)


def opened(graph: Path, takes_images: bool = False) -> Callable[..., Tensors]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Idle threads would spin, and slow down torch and the other towers between calls.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if not takes_images:  # repacking the weights would take longer than dozens of calls
        options.add_session_config_entry("session.disable_prepacking", "1")
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]

    def run(*inputs: torch.Tensor) -> Tensors:
        arrays = {name: each.numpy() for name, each in zip(names, inputs, strict=True)}
        return tuple(map(torch.from_numpy, session.run(None, arrays)))

    return run


def _write(tower: Tower, inputs: Tensors, folder: Path) -> None:
    tower.backbone.load_deferred()
    if sum(each.numel() for each in tower.backbone.parameters()) < FEWEST_WEIGHTS:
        raise UnconvertibleError
    part = "image encoder" if tower.takes_images else "other layers"
    say(f"Converting {tower.part.name}'s {part} for ONNX Runtime, which is done only once")
    prune(weights_cache(), IDLE_DAYS)  # each upgrade leaves its conversions behind
    from deixis_onnx.export import export

    export(tower, inputs, folder / GRAPH)
