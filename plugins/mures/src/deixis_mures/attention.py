"""Multi-head attention from a single query, without projecting any token.

For one head, with query q and tokens X:

    scores = q · (Wk X + bk) = (Wkᵀ q) · X + a constant that softmax ignores
    output = Σ w (Wv X + bv) = Wv (Σ w X) + bv

So the key projection moves onto the query and the value projection onto the weighted sum, which
takes the cost from N·D² to D² + N·D·heads.
"""

import torch
from torch import Tensor, nn


class FoldedAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def forward(self, query: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        """(R, D) from a query (R, D), tokens (R, N, D) and their mask (R, N)."""
        rows, width = query.shape
        by_head = (self.heads, width // self.heads)
        queries = self.query(query).view(rows, *by_head) * by_head[1] ** -0.5
        probes = torch.einsum("rhe,hed->rhd", queries, self.key.weight.view(*by_head, width))
        scores = probes @ tokens.transpose(1, 2)
        weights = scores.masked_fill(~mask[:, None], torch.finfo(scores.dtype).min).softmax(dim=-1)
        values = torch.einsum(
            "rhd,hed->rhe", weights @ tokens, self.value.weight.view(*by_head, width)
        )
        attended: Tensor = self.output(values.reshape(rows, width) + self.value.bias)
        return attended
