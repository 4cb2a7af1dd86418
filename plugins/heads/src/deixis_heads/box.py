"""Regresses a box's centre and size, with DETR's mix of L1 and generalised IoU."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torchvision.ops import generalized_box_iou_loss

from deixis.learn import Batch, Head, Widths
from deixis.predictions import Prediction
from deixis.samples import Box, Sample
from deixis_heads import MlpOptions
from deixis_tasks.boxes import mean_box

L1_WEIGHT = 5.0
GIOU_WEIGHT = 2.0


class BoxHead(Head):
    reads_tokens = ()

    def __init__(self, options: MlpOptions, widths: Widths) -> None:
        super().__init__()
        self.network = nn.Sequential(
            nn.Linear(sum(widths.values()), options.hidden),
            nn.GELU(),
            nn.Dropout(options.dropout),
            nn.Linear(options.hidden, 4),
        )
        self.start = nn.Buffer(torch.zeros(4))

    def start_from(self, train: Sequence[Sample]) -> None:
        if box := mean_box(train):
            centre = (box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2
            self.start.copy_(torch.tensor([*centre, box.x2 - box.x1, box.y2 - box.y1]).logit(1e-4))

    def forward(self, fused: Tensor, batch: Batch) -> Tensor:
        """(B, 4) corners as fractions of the image."""
        centre, size = (self.network(fused).float() + self.start).sigmoid().chunk(2, dim=-1)
        return torch.cat([centre - size / 2, centre + size / 2], dim=-1)

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        truth = batch.true_boxes()
        l1 = (output - truth).abs().sum(dim=-1)
        giou: Tensor = generalized_box_iou_loss(output, truth)
        return (L1_WEIGHT * l1 + GIOU_WEIGHT * giou).mean()

    def predict(self, output: Tensor, batch: Batch) -> list[Prediction]:
        return [
            Prediction(box=Box(*corners).scaled(s.image.width, s.image.height) if s.image else None)
            for corners, s in zip(output.clamp(0, 1).tolist(), batch.samples, strict=True)
        ]
