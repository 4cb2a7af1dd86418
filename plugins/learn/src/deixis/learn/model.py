"""All that is trained: a projection for each modality, the residual, the head, and any tuning."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import nn

from deixis.contracts.task import Task
from deixis.learn.head import Head
from deixis.learn.residual import Residual
from deixis.learn.streams import matching
from deixis.learn.tensors import MODALITIES, Batch, Modality, Widths
from deixis.learn.tuning import Tuning
from deixis.predictions import Prediction
from deixis.spec.model import ModelSection


class Model(nn.Module):
    """What a trainer fits: the projections, the residual and the head."""

    def __init__(self, section: ModelSection, widths: Widths, task: Task | None = None) -> None:
        super().__init__()
        self.widths = dict(widths)
        self.projections = nn.ModuleDict({m: nn.Linear(widths[m], widths[m]) for m in MODALITIES})
        # The head comes first, so that with one seed every residual gets the same head.
        self.head: Head = section.head.build(widths)
        self.head.task = task
        self.residual: Residual = section.residual.build(widths)
        self.tuning: Tuning | None = None

    def parameter_groups(self) -> list[dict[str, Any]]:
        """For an optimiser. The backbone's tuned parameters have a learning rate of their own."""
        rest = [each for name, each in self.named_parameters() if not name.startswith("tuning.")]
        if self.tuning is None:
            return [{"params": rest}]
        return [{"params": rest}, {"params": list(self.tuning.tuned), "lr": self.tuning.lr}]

    @property
    def reads_tokens(self) -> set[Modality]:
        return {*self.residual.reads_tokens, *self.head.reads_tokens}

    def forward(self, batch: Batch) -> Any:
        if self.tuning is not None:
            self.tuning(batch)
        projected = {m: self.projections[m](batch.features[m].pooled) for m in MODALITIES}
        read = {n: batch.streams[n] for n in matching(self.residual.reads_streams, batch.streams)}
        reinforced = self.residual(projected, batch.features, *[read] * bool(read))
        return self.head(torch.cat([reinforced[m] for m in MODALITIES], dim=-1), batch)

    @torch.no_grad()
    def outputs(self, batches: Iterable[Batch]) -> Iterator[tuple[Any, Batch]]:
        self.eval()
        for batch in batches:
            batch = batch.to(next(self.parameters()).device)
            yield self(batch), batch

    def predict(self, batches: Iterable[Batch]) -> list[Prediction]:
        return [each for pair in self.outputs(batches) for each in self.head.predict(*pair)]
