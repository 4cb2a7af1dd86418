"""The residual contract as a check."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from deixis.learn import MODALITIES, Residual, Widths
from deixis.testing.tensors import WIDTHS, close, random_features, random_streams

__all__ = ["check_residual"]

ROWS = 4


def check_residual(
    build: Callable[[Widths], Residual], streams: Mapping[str, Sequence[int]] | None = None
) -> None:
    """Checks shapes and gradients, and that padding, the batch and unread tokens have no effect.

    `streams` has the (steps, ...) shape of each array that it reads.
    """
    torch.manual_seed(0)
    residual = build(WIDTHS).eval()
    with torch.no_grad():  # a gate that starts at zero would hide every mistake
        for weights in residual.parameters():
            weights.add_(0.1 * torch.randn_like(weights))
    original = random_features(ROWS)
    projected = {m: torch.randn(ROWS, WIDTHS[m], requires_grad=True) for m in MODALITIES}
    arrays = random_streams(ROWS, streams)

    def run(vectors: Any, features: Any) -> Any:
        own = {name: each[-len(vectors["vision"]) :] for name, each in arrays.items()}
        return residual(vectors, features, *[own] * bool(own))

    result = run(projected, original)

    scrambled = {
        m: replace(
            each, tokens=each.tokens + 9 * torch.randn_like(each.tokens) * ~each.mask[..., None]
        )
        for m, each in original.items()
    }
    unread = {
        m: each
        if m in residual.reads_tokens
        else replace(each, tokens=each.tokens[:, :0], mask=each.mask[:, :0])
        for m, each in original.items()
    }
    last = {m: each[-1:] for m, each in original.items()}
    alone = run({m: each[-1:] for m, each in projected.items()}, last)
    for m in MODALITIES:
        assert result[m].shape == projected[m].shape, f"{m} must keep its (R, D) shape"
        assert result[m].isfinite().all(), f"{m} must be finite"
        assert close(run(projected, scrambled)[m], result[m]), f"the {m} mask is ignored"
        assert close(alone[m], result[m][-1:]), f"a row's {m} result depends on its batch"
        assert close(run(projected, unread)[m], result[m]), "reads_tokens lacks a modality"
        assert result[m].requires_grad, f"no gradient reaches the {m} projection"
