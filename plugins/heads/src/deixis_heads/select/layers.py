"""What training adds to a rule that is sound without it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from deixis_heads import SelectOptions

STEP_SCALE = 10.0
"""Adam moves a weight by about the learning rate a step. The trainer's default suits wide layers,
and these few weights must go much further in a few hundred steps, so they are stored shrunk."""


class ScaledLinear(nn.Module):
    """A linear layer that learns `scale` times faster."""

    def __init__(self, inputs: int, outputs: int, scale: float = STEP_SCALE, *, zero: bool) -> None:
        super().__init__()
        self.scale, self.linear = scale, nn.Linear(inputs, outputs)
        with torch.no_grad():
            for weights in self.linear.parameters():
                weights.mul_(0 if zero else 1 / scale)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.linear(inputs)
        return self.scale * outputs


class CorrectedRule(nn.Module):
    """A weighted sum of the first features, plus a network on all of them that starts at zero."""

    def __init__(self, rule: Sequence[float], features: int, options: SelectOptions) -> None:
        super().__init__()
        self.rule = nn.Buffer(torch.tensor(rule))
        self.linear = ScaledLinear(features, 1, 3 * STEP_SCALE, zero=True)
        self.network = nn.Sequential(
            ScaledLinear(features, options.hidden, zero=False),
            nn.GELU(),
            nn.Dropout(options.dropout),
            ScaledLinear(options.hidden, 1, zero=True),
        )

    def forward(self, features: Tensor) -> Tensor:
        correction: Tensor = self.linear(features) + self.network(features)
        return self.by_rule(features) + correction[..., 0]

    def by_rule(self, features: Tensor) -> Tensor:
        return features[..., : len(self.rule)] @ self.rule
