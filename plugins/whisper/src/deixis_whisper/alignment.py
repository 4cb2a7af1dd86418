"""Word times from the decoder's attention, by Whisper's method.

`whisper.timing` would encode the window a second time, and its time warping takes seconds to
compile in every process and then resets torch's thread count.
"""

from statistics import fmean

import numpy as np
import torch
from numpy.typing import NDArray
from whisper.audio import N_SAMPLES_PER_TOKEN
from whisper.timing import median_filter
from whisper.tokenizer import Tokenizer

from deixis.contracts.transcriber import Word
from deixis.voice import SAMPLE_NS
from deixis_whisper.decoder import Text


def align(tokenizer: Tokenizer, text: Text, scores: torch.Tensor, samples: int) -> list[Word]:
    """`scores` (heads, tokens, frames) go from the start-of-transcript token to the text's last,
    over a window whose first `samples` are sound."""
    attention = scores[..., : samples // N_SAMPLES_PER_TOKEN].softmax(-1)
    centred = attention - attention.mean(1, keepdim=True)
    spread = centred.square().mean(1, keepdim=True).sqrt().clamp(min=1e-12)
    predicting = (centred / spread)[:, -len(text.tokens) - 1 :]
    # On a GPU, the filter would compile a kernel, which needs a C compiler.
    frames = first_frames(-median_filter(predicting.cpu(), 7).mean(0).double().numpy())
    times_ns = [frame * N_SAMPLES_PER_TOKEN * SAMPLE_NS for frame in frames]

    words, first = [], 0
    for word, own in zip(*tokenizer.split_to_word_tokens(text.tokens), strict=True):
        last = first + len(own)
        probability = fmean(text.probabilities[first:last])
        words.append(Word(word, times_ns[first], times_ns[last], probability))
        first = last
    return words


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
