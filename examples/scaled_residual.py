"""A plugin in one file: a residual that learns how much of the pooled vector to add."""

import torch
from torch import nn

from deixis import Component, Options, hookimpl
from deixis.learn import Residual


class ScaledOptions(Options):
    start: float = 0.1
    """The scale before training."""


class Scaled(Residual):
    reads_tokens = ()

    def __init__(self, options, widths):
        super().__init__()
        self.scale = nn.Parameter(torch.tensor(options.start))

    def forward(self, projected, original):
        return {m: vector + self.scale * original[m].pooled for m, vector in projected.items()}


@hookimpl
def deixis_residuals():
    return [Component("scaled", Scaled, ScaledOptions)]
