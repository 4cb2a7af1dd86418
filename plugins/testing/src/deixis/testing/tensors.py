"""Made-up features for the checks of residuals and heads."""

from collections.abc import Mapping, Sequence

import torch

from deixis.learn import MODALITIES, Features, Masked, Modality, Widths

WIDTHS: Widths = {"vision": 48, "language": 32}
"""Unequal, so that a mix-up of the modalities fails."""


def random_features(rows: int, tokens: int = 7) -> dict[Modality, Features]:
    """Row r has `tokens - r % tokens` real tokens, so most rows are padded."""
    generator = torch.Generator().manual_seed(0)
    mask = torch.arange(tokens) < tokens - torch.arange(rows)[:, None] % tokens
    return {
        modality: Features(
            torch.randn(rows, tokens, WIDTHS[modality], generator=generator) * mask[..., None],
            mask,
            torch.randn(rows, WIDTHS[modality], generator=generator),
        )
        for modality in MODALITIES
    }


def random_streams(rows: int, shapes: Mapping[str, Sequence[int]] | None) -> dict[str, Masked]:
    """Arrays of these (steps, ...) shapes. The first row has no reading."""
    masks = {n: torch.ones(rows, *shape, dtype=torch.bool) for n, shape in (shapes or {}).items()}
    for mask in masks.values():
        mask[0] = False
    return {name: Masked(torch.randn(mask.shape) * mask, mask) for name, mask in masks.items()}


def close(first: torch.Tensor, second: torch.Tensor) -> bool:
    return first.shape == second.shape and torch.allclose(first, second, rtol=1e-3, atol=1e-4)
