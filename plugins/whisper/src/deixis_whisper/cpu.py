"""Float32 products in FBGEMM, from weights kept in the 16 bits that OpenAI publishes them in.

Decoding is bound by reading the weights, and on AMD processors torch's usual MKL is slow besides.
"""

import torch
from torch import Tensor, nn


class PackedLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.quantized.linear_prepack_fp16(layer.weight, layer.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.quantized.linear_dynamic_fp16(inputs, self.packed)
        return outputs


@torch.no_grad()
def pack_for_cpu(model: nn.Module) -> None:
    """Leaves the model as it is where torch has no FBGEMM, as on ARM."""
    if torch.backends.quantized.engine in ("x86", "fbgemm"):
        for name, layer in list(model.named_modules()):
            if isinstance(layer, nn.Linear):
                model.set_submodule(name, PackedLinear(layer))
