import torch
from torch import Tensor, nn

from deixis import Options
from deixis.learn import Batch, Head, Widths
from deixis.predictions import Prediction
from deixis.samples import Box


class PoseHead(Head):
    reads_tokens = ()
    reads_streams = ("base.pose",)

    def __init__(self, options: Options, widths: Widths) -> None:
        super().__init__()
        self.network = nn.Sequential(nn.LazyLinear(128), nn.GELU(), nn.Linear(128, 4))

    def forward(self, fused: Tensor, batch: Batch) -> Tensor:
        position = batch.streams["base.pose.position_m"]  # (R, steps, 3)
        orientation = batch.streams["base.pose.orientation_xyzw"]  # (R, steps, 4)
        pose = torch.cat([position.values, orientation.values, position.mask[..., :1]], dim=-1)
        output = self.network(torch.cat([fused, pose.flatten(1)], dim=-1))
        centre, size = output.sigmoid().chunk(2, dim=-1)
        return torch.cat([centre - size / 2, centre + size / 2], dim=-1)

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        return nn.functional.l1_loss(output, batch.true_boxes())

    def predict(self, output: Tensor, batch: Batch) -> list[Prediction]:
        return [
            Prediction(box=Box(*corners).scaled(s.image.width, s.image.height) if s.image else None)
            for corners, s in zip(output.clamp(0, 1).tolist(), batch.samples, strict=True)
        ]
