"""The same float32 arithmetic in oneDNN, which on AMD processors is twice as fast as MKL."""

import platform

import torch
from torch import Tensor, nn
from whisper.model import TextDecoder, Whisper


class Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self.weight = weight.detach().to_mkldnn()
        self.bias = None if bias is None else bias.detach().to_mkldnn()

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2).to_mkldnn()
        outputs: Tensor = nn.functional.linear(rows, self.weight, self.bias).to_dense()
        return outputs.view(*inputs.shape[:-1], -1)


class CpuDecoder(nn.Module):
    """Whisper's own has its largest product, that with the vocabulary, outside any layer."""

    def __init__(self, own: TextDecoder) -> None:
        super().__init__()
        self.blocks, self.ln, self.mask = own.blocks, own.ln, own.mask
        self.words, self.positions = own.token_embedding, own.positional_embedding
        self.vocabulary = Linear(own.token_embedding.weight)

    def forward(
        self, tokens: Tensor, features: Tensor, kv_cache: dict[nn.Module, Tensor] | None = None
    ) -> Tensor:
        done = next(iter(kv_cache.values())).shape[1] if kv_cache else 0
        states = self.words(tokens) + self.positions[done : done + tokens.shape[-1]]
        for block in self.blocks:
            states = block(states, features, mask=self.mask, kv_cache=kv_cache)
        logits: Tensor = self.vocabulary(self.ln(states))
        return logits


def for_cpu(model: Whisper) -> Whisper:
    if torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64"):
        for name, layer in list(model.named_modules()):
            if isinstance(layer, nn.Linear):
                model.set_submodule(name, Linear(layer.weight, layer.bias))
        model.decoder = CpuDecoder(model.decoder)
    return model
