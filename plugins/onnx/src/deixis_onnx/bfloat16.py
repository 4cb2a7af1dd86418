"""Runs a tower in torch's bfloat16, which is the quickest way left if int8 distorts it."""

from collections.abc import Callable

import torch
from torch import Tensor

from deixis.learn import Tensors, Tower
from deixis_onnx.graphs import TowerModule

INSTRUCTIONS = ("avx512_bf16", "amx_bf16")
"""Without either, bfloat16 is slower than float32."""


def has_bfloat16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in INSTRUCTIONS)


def in_bfloat16(tower: Tower) -> Callable[..., Tensors]:
    tower.backbone.load_deferred()
    module = TowerModule(tower)
    # Autocast would convert frozen weights again for every image.
    matrices = {
        f"{name}.weight": layer.weight.bfloat16()
        for name, layer in module.named_modules()
        if isinstance(layer, torch.nn.Linear)
    }

    def run(*inputs: Tensor) -> Tensors:
        with torch.autocast("cpu", torch.bfloat16):
            outputs = torch.func.functional_call(module, matrices, inputs, tie_weights=False)
        return tuple(each.float() for each in outputs)

    return run
