"""Word times from the decoder's attention, by Whisper's method.

`whisper.timing` would encode the window a second time, and its time warping takes seconds to
compile in every process and then resets torch's thread count.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from whisper.audio import N_SAMPLES_PER_TOKEN
from whisper.model import Whisper, disable_sdpa
from whisper.timing import median_filter
from whisper.tokenizer import Tokenizer

from deixis.contracts.transcriber import Word
from deixis.voice import SAMPLE_NS


def align(
    model: Whisper, tokenizer: Tokenizer, tokens: list[int], features: torch.Tensor, samples: int
) -> list[Word]:
    """`features` (frames, width) encode a window whose first `samples` are sound."""
    if not tokens:
        return []
    prompt = list(tokenizer.sot_sequence_including_notimestamps)
    logits, scores = _attend(model, [*prompt, *tokens, tokenizer.eot], features)
    predicting = slice(len(prompt) - 1, -1)
    probabilities = logits[predicting, : tokenizer.eot].softmax(-1)[range(len(tokens)), tokens]

    attention = scores[..., : samples // N_SAMPLES_PER_TOKEN].softmax(-1)
    spread, mean = torch.std_mean(attention, dim=-2, keepdim=True, correction=0)
    attention = median_filter((attention - mean) / spread.clamp(min=1e-12), 7).mean(0)
    frames = first_frames(-attention[predicting].double().cpu().numpy())
    times_ns = [frame * N_SAMPLES_PER_TOKEN * SAMPLE_NS for frame in frames]

    words, first = [], 0
    for text, own in zip(*tokenizer.split_to_word_tokens(tokens), strict=True):
        last = first + len(own)
        probability = float(probabilities[first:last].mean())
        words.append(Word(text, times_ns[first], times_ns[last], probability))
        first = last
    return words


def _attend(
    model: Whisper, tokens: Sequence[int], features: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Logits (tokens, vocabulary), and the alignment heads' scores (heads, tokens, frames)."""
    chosen = iter(model.alignment_heads.to_dense())
    scores: list[torch.Tensor] = []
    hooks = [
        block.cross_attn.register_forward_hook(
            lambda _module, _inputs, outputs: scores.append(outputs[1][0, next(chosen)])
        )
        for block in model.decoder.blocks
    ]
    try:
        with disable_sdpa():
            logits = model.decoder(torch.tensor([tokens], device=model.device), features[None])
    finally:
        for hook in hooks:
            hook.remove()
    return logits[0], torch.cat(scores)


def first_frames(cost: NDArray[np.float64]) -> list[int]:
    """Where the cheapest monotonic path across `cost` (tokens, frames) enters each row."""
    rows, columns = cost.shape
    total = np.full((rows + 1, columns + 1), np.inf)
    total[0, 0] = 0
    for row, run in enumerate(np.cumsum(cost, axis=1)):
        # A path enters the row somewhere and runs along it: a running minimum finds the best place.
        entering = np.minimum(total[row, :-1], total[row, 1:]) + cost[row]
        total[row + 1, 1:] = run + np.minimum.accumulate(entering - run)

    frames, row, column = [0] * rows, rows, columns
    while row:
        frames[row - 1] = column - 1
        steps = ((row - 1, column - 1), (row - 1, column), (row, column - 1))
        row, column = min(steps, key=total.__getitem__)
    return frames
