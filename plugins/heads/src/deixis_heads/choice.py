"""Scores each (image, question, option) row, so a question may have any number of options.

A question's rows are nearly alike, as a few words of option follow a long text. So what sets a row
apart from the others is scaled up, and the whole row, with its image, decides how that counts.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from deixis.learn import Batch, Head, Widths
from deixis.predictions import Alternative, Prediction
from deixis_heads import MlpOptions


class ChoiceHead(Head):
    reads_tokens = ()

    def __init__(self, options: MlpOptions, widths: Widths) -> None:
        super().__init__()
        width = sum(widths.values())
        self.whole = nn.Sequential(nn.Linear(width, options.hidden), nn.GELU())
        self.apart = nn.Sequential(
            nn.LayerNorm(width, elementwise_affine=False), nn.Linear(width, options.hidden)
        )
        self.output = nn.Sequential(nn.Dropout(options.dropout), nn.Linear(options.hidden, 1))

    def forward(self, fused: Tensor, batch: Batch) -> Tensor:
        """(B, most options) logits; minus infinity past a question's last option."""
        counts = [len(sample.choices) for sample in batch.samples]
        apart = torch.cat([rows - rows.mean(dim=0) for rows in fused.float().split(counts)])
        logits = self.output(self.whole(fused) * self.apart(apart)).float()[:, 0]
        return pad_sequence(list(logits.split(counts)), batch_first=True, padding_value=-torch.inf)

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
