"""Whether the image holds what the words name at all."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from deixis.cues.weights import weights
from deixis_heads import SelectOptions
from deixis_heads.expressions import Expression
from deixis_heads.matches import MATCHES
from deixis_heads.select.layers import CorrectedRule
from deixis_heads.select.layout import BoxLayout

RULE = ("constant", *MATCHES[:5])
"""The first features: a constant, and the best of each match. They count without training."""
FEATURES = 14
UNNAMED = 4.0
"""The log-odds where the words name nothing, as in "that one", if there is any thing at all."""
NO_THING_LOGIT = -6.0


class Presence(nn.Module):
    def __init__(self, options: SelectOptions) -> None:
        super().__init__()
        self.score = CorrectedRule([weights("seen")[name] for name in RULE], FEATURES, options)

    def forward(self, matches: Tensor, layout: BoxLayout, said: Sequence[Expression]) -> Tensor:
        """(B,) log-odds."""
        matches = layout.without_padding(matches)
        best, where = matches.max(dim=1)
        # A box that matches "dog" far better than "cat" is no cat, however well it matches "cat".
        doubt = (best - matches[..., -1].gather(1, where))[:, :-1]
        words = [
            [len(e.description.split()), len(e.subject.split()), bool(e.landmark), bool(e.sides)]
            for e in said
        ]
        features = [
            rule_features(best),
            doubt / 2,
            best.new_tensor(words).log1p(),
        ]
        named = best.new_tensor([bool(e.kind) for e in said], dtype=torch.bool)
        unnamed = (2 * (best[:, -1] - NO_THING_LOGIT)).clamp(max=UNNAMED)
        return torch.where(named, self.score(torch.cat(features, dim=-1)), unnamed)


def rule_features(best: Tensor) -> Tensor:
    """(B, RULE) from each match's best logit."""
    return torch.cat([torch.ones_like(best[:, :1]), (best + 3) / 2], dim=-1)
