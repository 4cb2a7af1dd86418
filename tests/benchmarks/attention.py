"""Folded attention against `nn.MultiheadAttention`, forward and backward, on ViT-B/16's shapes."""

import timeit

import torch
from torch import nn

from deixis_mures.attention import FoldedAttention

BATCH, TOKENS, WIDTH, HEADS = 32, 197, 768, 8


def main():
    query = torch.randn(BATCH, WIDTH, requires_grad=True)
    tokens = torch.randn(BATCH, TOKENS, WIDTH)
    mask = torch.arange(TOKENS) < torch.randint(100, TOKENS + 1, (BATCH, 1))
    stock = nn.MultiheadAttention(WIDTH, HEADS, batch_first=True)
    folded = FoldedAttention(WIDTH, HEADS)

    def with_stock():
        stock.zero_grad()
        output, _ = stock(query[:, None], tokens, tokens, ~mask, need_weights=False)
        output.sum().backward()

    def with_folded():
        folded.zero_grad()
        folded(query, tokens, mask).sum().backward()

    stock_s, folded_s = (
        min(timeit.repeat(step, number=1, repeat=15)) for step in (with_stock, with_folded)
    )
    print("| `nn.MultiheadAttention` | Folded | Ratio (target ≥ 10) |\n|---|---|---|")
    print(f"| {stock_s * 1e3:.0f} ms | {folded_s * 1e3:.1f} ms | {stock_s / folded_s:.1f}× |")


if __name__ == "__main__":
    main()
