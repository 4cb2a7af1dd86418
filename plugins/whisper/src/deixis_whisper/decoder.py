"""A greedy search that keeps what word times need.

With `whisper.decode`, the language, the text and the times would each take a pass of their own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from whisper.model import Linear, MultiHeadAttention, Whisper
from whisper.tokenizer import Tokenizer

Memory = tuple[Tensor, Tensor]
"""A layer's keys and values, each (windows, heads, positions, head width)."""


def with_vocabulary(model: Whisper) -> Whisper:
    """Gives the decoder a layer for its largest product, which Whisper has outside any."""
    words = model.decoder.token_embedding.weight
    model.decoder.vocabulary = Linear(words.shape[1], len(words), bias=False, device="meta")
    model.decoder.vocabulary.weight = words
    return model


@dataclass
class Text:
    tokens: list[int] = field(default_factory=list)
    probabilities: list[float] = field(default_factory=list)


class Decoding:
    """A model `with_vocabulary`, at work on `features` (windows, frames, width)."""

    def __init__(self, model: Whisper, tokenizer: Tokenizer, features: Tensor) -> None:
        self.model, self.tokenizer, self.features = model, tokenizer, features
        self.heard = [_memory(block.cross_attn, features) for block in model.decoder.blocks]
        self.written: dict[int, Memory] = {}
        self.queries: list[Tensor] = []
        self.heads: list[list[int]] = model.alignment_heads.to_dense().nonzero().tolist()

    def languages(self) -> list[dict[str, float]]:
        """How likely each language is, in each window."""
        tokenizer = self.tokenizer
        logits = self._start([[tokenizer.sot]] * len(self.features))
        rows = logits[:, list(tokenizer.all_language_tokens)].softmax(-1).tolist()
        return [dict(zip(tokenizer.all_language_codes, row, strict=True)) for row in rows]

    def texts(self, prompts: Sequence[Sequence[int]], most_tokens: int) -> list[Text]:
        """What follows each window's prompt. The prompts are of one length."""
        end = self.tokenizer.eot
        logits = self._start(prompts)
        logits[:, [*self.tokenizer.encode(" "), end]] = -torch.inf
        symbols = torch.tensor(self.tokenizer.non_speech_tokens, device=logits.device)
        texts = [Text() for _ in prompts]
        under_way = list(range(len(prompts)))
        for _ in range(min(most_tokens, self.model.dims.n_text_ctx - len(prompts[0]))):
            best = logits[:, : end + 1].index_fill(1, symbols, -torch.inf).argmax(1, keepdim=True)
            chances = logits[:, :end].softmax(1).gather(1, best.clamp(max=end - 1))
            tokens, probabilities = best[:, 0].tolist(), chances[:, 0].tolist()
            if not (under_way := [row for row in under_way if tokens[row] != end]):
                break
            for row in under_way:
                texts[row].tokens.append(tokens[row])
                texts[row].probabilities.append(probabilities[row])
            logits = self._read(best)
        return texts

    def attention(self, window: int) -> Tensor:
        """The alignment heads' scores (heads, tokens, frames), from the first prompt token on."""
        queries = torch.cat([each[window] for each in self.queries], dim=1)
        keys = torch.stack([self.heard[layer][0][window, head] for layer, head in self.heads])
        scores: Tensor = queries.float() @ keys.float().mT * keys.shape[-1] ** -0.5
        return scores

    def _start(self, prompts: Sequence[Sequence[int]]) -> Tensor:
        self.written, self.queries = {}, []
        return self._read(torch.tensor(prompts, device=self.features.device))

    def _read(self, tokens: Tensor) -> Tensor:
        """The logits (windows, vocabulary) after a whole prompt, or after one more token."""
        decoder = self.model.decoder
        done = self.written[0][0].shape[2] if self.written else 0
        positions = decoder.positional_embedding[done : done + tokens.shape[1]]
        states = (decoder.token_embedding(tokens) + positions).to(self.features.dtype)
        queries = []
        for layer, block in enumerate(decoder.blocks):
            own, cross, normed = block.attn, block.cross_attn, block.attn_ln(states)
            keys, values = _memory(own, normed)
            if done:
                earlier = zip(self.written[layer], (keys, values), strict=True)
                keys, values = (torch.cat(pair, dim=2) for pair in earlier)
            self.written[layer] = keys, values
            query = _by_head(own, own.query(normed))
            states = states + _attended(own, query, self.written[layer], is_causal=not done)
            queries.append(_by_head(cross, cross.query(block.cross_attn_ln(states))))
            states = states + _attended(cross, queries[layer], self.heard[layer])
            states = states + block.mlp(block.mlp_ln(states))
        self.queries.append(torch.stack([queries[layer][:, at] for layer, at in self.heads], 1))
        logits: Tensor = decoder.vocabulary(decoder.ln(states[:, -1])).float()
        return logits


def _by_head(layer: MultiHeadAttention, states: Tensor) -> Tensor:
    return states.view(*states.shape[:2], layer.n_head, -1).transpose(1, 2).contiguous()


def _memory(layer: MultiHeadAttention, states: Tensor) -> Memory:
    return _by_head(layer, layer.key(states)), _by_head(layer, layer.value(states))


def _attended(
    layer: MultiHeadAttention, query: Tensor, memory: Memory, is_causal: bool = False
) -> Tensor:
    attended = scaled_dot_product_attention(query, *memory, is_causal=is_causal)
    states: Tensor = layer.out(attended.transpose(1, 2).flatten(2))
    return states
