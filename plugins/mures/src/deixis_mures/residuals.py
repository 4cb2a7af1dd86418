"""In the paper's symbols: Vf = Vp with no residual, Vp + V for vanilla, and Vp + Vg for MuRes."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from deixis import InputError, Options
from deixis.learn import Features, Modality, Residual, Widths
from deixis_mures import MuResOptions, VanillaOptions
from deixis_mures.attention import FoldedAttention

Vectors = Mapping[Modality, Tensor]


class NoResidual(Residual):
    reads_tokens = ()

    def __init__(self, options: Options, widths: Widths) -> None:
        super().__init__()

    def forward(self, projected: Vectors, original: Mapping[Modality, Features]) -> Vectors:
        return projected


class Vanilla(Residual):
    reads_tokens = ()

    def __init__(self, options: VanillaOptions, widths: Widths) -> None:
        super().__init__()
        self.modalities = options.modalities

    def forward(self, projected: Vectors, original: Mapping[Modality, Features]) -> Vectors:
        return {**projected, **{m: projected[m] + original[m].pooled for m in self.modalities}}


class MuRes(Residual):
    def __init__(self, options: MuResOptions, widths: Widths) -> None:
        super().__init__()
        self.modalities = options.modalities
        self.reads_tokens = self.modalities if options.keys == "tokens" else ()
        for modality in self.modalities:
            if widths[modality] % options.heads:
                raise InputError(
                    f"model.residual.heads: {options.heads} heads don't divide the backbone's "
                    f"{modality} width of {widths[modality]}."
                )
        self.attention = nn.ModuleDict(
            {m: FoldedAttention(widths[m], options.heads) for m in self.modalities}
        )

    def forward(self, projected: Vectors, original: Mapping[Modality, Features]) -> Vectors:
        reinforced = dict(projected)
        for modality in self.modalities:
            keys, mask = original[modality].tokens, original[modality].mask
            if not self.reads_tokens:
                keys = original[modality].pooled[:, None]
                mask = keys.new_ones(keys.shape[:2], dtype=torch.bool)
            guided = self.attention[modality](projected[modality], keys, mask)
            reinforced[modality] = projected[modality] + guided
        return reinforced
