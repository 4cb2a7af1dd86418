"""A tiny transformer with random weights, for the checks of tuners and engines."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from deixis.learn import Features, SeparableBackbone, image_tower, tower
from deixis.plugins.hooks import Component
from deixis.plugins.options import Options
from deixis.plugins.part import Part, Provided

__all__ = ["TINY", "TinyBackbone"]

WIDTH, LAYERS, SIDE_PX = 32, 3, 16


class TinyBackbone(SeparableBackbone):
    """Every instance has the same weights."""

    def __init__(self, _options: Options | None = None) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            self.rows, self.letters = nn.Linear(3 * SIDE_PX, WIDTH), nn.Embedding(256, WIDTH)
            self.vision, self.text = (
                nn.Sequential(*(_Layer() for _ in range(LAYERS))) for _ in range(2)
            )
        self.requires_grad_(False).eval()

    def encode_images(self, images: Sequence[Image.Image]) -> Features:
        arrays = np.array([image.resize((SIDE_PX, SIDE_PX)) for image in images], np.float32)
        [tokens] = self.see(torch.from_numpy(arrays / 255).permute(0, 3, 1, 2))
        return Features(tokens, torch.ones(tokens.shape[:2], dtype=torch.bool), tokens[:, -1])

    def encode_texts(self, texts: Sequence[str]) -> Features:
        ids = pad_sequence([torch.tensor([*text.encode()]) for text in texts], batch_first=True)
        [tokens] = self.read(ids)
        return Features(tokens, ids > 0, tokens[range(len(ids)), (ids > 0).sum(dim=1) - 1])

    @image_tower
    def see(self, pixels: Tensor) -> tuple[Tensor]:
        return (self.vision(self.rows(pixels.transpose(1, 2).flatten(2))),)

    @tower
    def read(self, ids: Tensor) -> tuple[Tensor]:
        return (self.text(self.letters(ids)),)


class _Attention(nn.Module):
    """Causal, so that padding at the end needs no mask."""

    def __init__(self) -> None:
        super().__init__()
        self.projection = nn.Linear(WIDTH, 3 * WIDTH)

    def forward(self, states: Tensor) -> Tensor:
        query, key, value = self.projection(states)[:, None].chunk(3, dim=-1)
        return nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)[:, 0]


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention, self.output = _Attention(), nn.Linear(WIDTH, WIDTH)

    def forward(self, states: Tensor) -> Tensor:
        changed: Tensor = states + self.output(self.attention(states).tanh())
        return changed


TINY = Part(Provided("backbone", Component("tiny", TinyBackbone), "deixis", None), Options(), "")
"""`TinyBackbone` as a spec's part."""


def pooled(backbone: SeparableBackbone, *texts: str) -> Tensor:
    """(R, 2 × D) for these texts, each with an image of noise that goes with it."""
    noise = (np.random.default_rng([*text.encode()]).bytes(3 * SIDE_PX**2) for text in texts)
    images = [Image.frombytes("RGB", (SIDE_PX, SIDE_PX), each) for each in noise]
    both = backbone.encode_images(images), backbone.encode_texts(texts)
    return torch.cat([each.pooled for each in both], dim=1)
