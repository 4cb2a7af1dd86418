"""Scores each (image, question, option) row, so a question may have any number of options."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from deixis.learn import Batch, Head, Widths
from deixis.predictions import Alternative, Prediction
from deixis_heads import MlpOptions
from deixis_heads.mlp import mlp


class ChoiceHead(Head):
    reads_tokens = ()

    def __init__(self, options: MlpOptions, widths: Widths) -> None:
        super().__init__()
        self.network = mlp(options, widths, outputs=1)

    def forward(self, fused: Tensor, batch: Batch) -> Tensor:
        """(B, most options) logits; minus infinity past a question's last option."""
        logits = self.network(fused).float()[:, 0].split([len(s.choices) for s in batch.samples])
        return pad_sequence(list(logits), batch_first=True, padding_value=-torch.inf)

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        answers = torch.tensor([sample.answer for sample in batch.samples], device=output.device)
        return cross_entropy(output, answers)

    def predict(self, output: Tensor, batch: Batch) -> list[Prediction]:
        predictions = []
        for chances, sample in zip(output.softmax(dim=-1).tolist(), batch.samples, strict=True):
            best, *rest = sorted(range(len(sample.choices)), key=lambda option: -chances[option])
            others = tuple(Alternative(chances[option], choice=option) for option in rest)
            predictions.append(Prediction(choice=best, score=chances[best], alternatives=others))
        return predictions
