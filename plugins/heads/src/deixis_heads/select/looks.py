"""How much each candidate looks like what the words name, wherever it lies."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from deixis.expressions import Expression
from deixis.learn import Candidates, Widths
from deixis_heads import SelectOptions
from deixis_heads.select.correction import Corrected
from deixis_heads.select.layout import Layout

RULE = (1.0, 1.0, 0.0, 0.0, 0.5, 0.5)
"""The untrained weights of the five matches, and of the box's size."""
FEATURES = 46
RANK = 16


class Looks(nn.Module):
    def __init__(self, options: SelectOptions, widths: Widths) -> None:
        super().__init__()
        self.token = nn.Sequential(nn.Dropout(0.3), nn.Linear(widths["vision"], RANK))
        self.query = nn.Sequential(nn.Dropout(0.3), nn.Linear(sum(widths.values()), RANK))
        self.score = Corrected(RULE, FEATURES + 2 * RANK, options)

    def forward(
        self, fused: Tensor, found: Candidates, layout: Layout, said: Sequence[Expression]
    ) -> Tensor:
        """(B, K) logits."""
        token = self.token(found.features.tokens)
        query = self.query(layer_norm(fused, fused.shape[-1:]))[:, None]
        features = [*_evidence(found.scores, layout, said), token, token * query]
        logits: Tensor = self.score(torch.cat(features, dim=-1))
        return logits


def _evidence(matches: Tensor, layout: Layout, said: Sequence[Expression]) -> list[Tensor]:
    behind = layout.below_best(matches).clamp(min=-12)
    shares = (behind.exp() * layout.real[..., None]).clamp(min=1e-9)
    shares = shares / shares.sum(dim=1, keepdim=True)
    log_size = layout.size.log()
    parts = [[bool(e.subject), e.relation == "with", bool(e.landmark), bool(e.sides)] for e in said]
    # "Blue shirt" means the person who holds the best shirt, and a part is seldom what is meant.
    neighbours = (layout.iou**2, layout.holds**2, layout.holds.mT**2)
    return [
        behind / 2,
        log_size.mean(dim=-1, keepdim=True) + 1.5,
        (matches + 4).clamp(min=-8) / 3,
        (matches[..., :-1] - matches[..., -1:]).clamp(min=-10) / 3 + 1,
        *((weights @ shares + 0.01).log() / 2 + 1 for weights in neighbours),
        shares.sqrt() * 3,
        log_size.diff(dim=-1),
        (layout.centre - 0.5).abs() * 4,
        (torch.minimum(layout.boxes[..., :2], 1 - layout.boxes[..., 2:]) * -50).exp(),
        layout.size * 2,
        matches.new_tensor(parts)[:, None].expand(-1, matches.shape[1], -1),
    ]
