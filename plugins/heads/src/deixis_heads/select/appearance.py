"""How much each candidate looks like what the words name, wherever it lies."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, pad

from deixis.cues.weights import weights
from deixis.learn import MODALITIES, Widths
from deixis_heads import SelectOptions
from deixis_heads.expressions import Expression
from deixis_heads.select.layers import CorrectedRule
from deixis_heads.select.layout import BoxLayout
from deixis_heads.select.named import SIGNS
from deixis_heads.select.wholeness import Signs

RULE = ("text", "subject", "noun", "landmark", "anything", "size")
"""The first of the features: the five matches, and the box's size. They count without training."""
FEATURES = 46
RANK = 8
QUERY_SCALES = (0.03, 0.3)
"""How much the residual's vision and language features count. Given more say, the first mostly
learns to recognise the training photos."""


class Appearance(nn.Module):
    """Scores the evidence, and how each box's token suits the residual's features."""

    def __init__(self, options: SelectOptions, widths: Widths) -> None:
        super().__init__()
        self.widths = [widths[modality] for modality in MODALITIES]
        self.score = CorrectedRule([weights("looks")[name] for name in RULE], FEATURES, options)
        self.prior_weights = nn.Buffer(torch.tensor([weights("named")[name] for name in SIGNS]))
        self.register_load_state_dict_pre_hook(_pad_prior)  # type: ignore[no-untyped-call]
        self.token = nn.Linear(widths["vision"], 1 + RANK, bias=False)
        nn.init.zeros_(self.token.weight)
        self.query = nn.Sequential(nn.Dropout(0.3), nn.Linear(sum(self.widths), RANK, bias=False))
        self.dropout = nn.Dropout(options.dropout)

    def forward(self, evidence: Tensor, tokens: Tensor, real: Tensor, fused: Tensor) -> Tensor:
        """(B, K) logits."""
        token, real = self.token(tokens), real[..., None]
        # One image's tokens are mostly alike, and dropout would turn what they share into noise.
        token = token - (token * real).sum(dim=1, keepdim=True) / real.sum(dim=1, keepdim=True)
        parts = zip(fused.split(self.widths, dim=-1), QUERY_SCALES, strict=True)
        query = self.query(torch.cat([layer_norm(x, x.shape[-1:]) * by for x, by in parts], dim=-1))
        suits = self.dropout(token) @ pad(query, (1, 0), value=1)[..., None]
        logits: Tensor = self.score(evidence) + suits[..., 0]
        return logits

    def prior(self, named_signs: Signs) -> Tensor:
        """(B, K) logits."""
        return torch.stack([named_signs[name] for name in SIGNS], dim=-1) @ self.prior_weights


def _pad_prior(_module: Appearance, stored: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """A stored model has learnt to do without the signs that it has no weight for."""
    known = stored.get(prefix + "prior_weights", torch.zeros(0))
    stored[prefix + "prior_weights"] = pad(known, (0, len(SIGNS) - len(known)))


def evidence(matches: Tensor, layout: BoxLayout, said: Sequence[Expression]) -> Tensor:
    """(B, K, FEATURES). Stored models depend on how each is scaled."""
    behind = layout.below_best(matches).clamp(min=-12)
    shares = (behind.exp() * layout.real[..., None]).clamp(min=1e-9)
    shares = shares / shares.sum(dim=1, keepdim=True)
    parts = [[bool(e.subject), e.relation == "with", bool(e.landmark), bool(e.sides)] for e in said]
    # Words that name nothing, as in "the one by the lamp", say nothing of its looks.
    counts = [[bool(e.subject)] * 3 + [bool(e.landmark), True] for e in said]
    # "Blue shirt" means the person who holds the best shirt, and a part is seldom what is meant.
    neighbours = (layout.iou**2, layout.holds**2, layout.holds.mT**2)
    features = [
        behind / 2 * matches.new_tensor(counts)[:, None],
        layout.log_side[..., None],
        (matches + 4).clamp(min=-8) / 3,
        (matches[..., :-1] - matches[..., -1:]).clamp(min=-10) / 3 + 1,
        *((weights @ shares + 0.01).log() / 2 + 1 for weights in neighbours),
        shares.sqrt() * 3,
        layout.size.log().diff(dim=-1),
        (layout.centre - 0.5).abs() * 4,
        layout.at_the_edges,
        layout.size * 2,
        matches.new_tensor(parts)[:, None].expand(-1, matches.shape[1], -1),
    ]
    return torch.cat(features, dim=-1)
