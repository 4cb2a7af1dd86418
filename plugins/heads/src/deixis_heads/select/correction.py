"""What training adds to a rule that is sound without it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from deixis_heads import SelectOptions

PACE = 10.0
"""Adam moves a weight by about the learning rate a step. The trainer's default suits wide layers,
and these few weights must go much further in a few hundred steps, so they are stored shrunk."""


class Brisk(nn.Module):
    """A linear layer that learns `pace` times faster."""

    def __init__(self, inputs: int, outputs: int, pace: float = PACE, *, zero: bool) -> None:
        super().__init__()
        self.pace, self.linear = pace, nn.Linear(inputs, outputs)
        with torch.no_grad():
            for weights in self.linear.parameters():
                weights.mul_(0 if zero else 1 / pace)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.linear(inputs)
        return self.pace * outputs


class Corrected(nn.Module):
    """A weighted sum of the first features, plus a network on all of them that starts at zero."""

    def __init__(self, rule: Sequence[float], features: int, options: SelectOptions) -> None:
        super().__init__()
        self.rule = nn.Buffer(torch.tensor(rule))
        self.linear = Brisk(features, 1, 3 * PACE, zero=True)
        self.network = nn.Sequential(
            Brisk(features, options.hidden, zero=False),
            nn.GELU(),
            nn.Dropout(options.dropout),
            Brisk(options.hidden, 1, zero=True),
        )

    def forward(self, features: Tensor) -> Tensor:
        correction: Tensor = self.linear(features) + self.network(features)
        return self.by_rule(features) + correction[..., 0]

    def by_rule(self, features: Tensor) -> Tensor:
        return features[..., : len(self.rule)] @ self.rule
