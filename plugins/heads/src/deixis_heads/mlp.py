"""The network behind the `box` and `choice` heads."""

from torch import nn

from deixis.learn import Widths
from deixis_heads import MlpOptions


def mlp(options: MlpOptions, widths: Widths, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(sum(widths.values()), options.hidden),
        nn.GELU(),
        nn.Dropout(options.dropout),
        nn.Linear(options.hidden, outputs),
    )
