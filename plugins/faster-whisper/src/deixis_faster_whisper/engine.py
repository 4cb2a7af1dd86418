"""Windows through CTranslate2. Each is encoded once, for language, text and word times."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import StorageView
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens
from numpy.typing import NDArray

from deixis.contracts.transcriber import Word
from deixis.voice import Sound
from deixis_faster_whisper import FasterWhisperOptions
from deixis_faster_whisper.devices import open_model
from deixis_faster_whisper.weights import converted
from deixis_whisper_core.transcriber import Decoded, likeliest_languages, most_tokens

LANES = 2
"""Parts of a batch that run side by side. Decoding one, token by token, leaves cores idle."""
JOINED_FRAMES, SMOOTHED_FRAMES = 2, 3
"""The language and the words' times are found from the means of this many of the encoder's frames,
which halves their cost, with a median filter of this width. The text needs every frame."""


class FasterWhisperEngine:
    def __init__(self, weights: Path, options: FasterWhisperOptions) -> None:
        self.prompt = options.prompt.strip()
        self.lanes = 1 if os.environ.get("OMP_NUM_THREADS") == "1" else LANES
        folder = converted(weights, options.precision)
        self.whisper = open_model(folder, options.device, options.precision, self.lanes)

    def decode(self, windows: Sequence[Sound], samples: int, language: str | None) -> list[Decoded]:
        size = ceil(len(windows) / self.lanes)
        parts = [windows[start : start + size] for start in range(0, len(windows), size)]
        with ThreadPoolExecutor(self.lanes) as lanes:
            decoded = lanes.map(lambda part: self._decode(part, samples, language), parts)
            return list(chain.from_iterable(decoded))

    def _decode(
        self, windows: Sequence[Sound], samples: int, language: str | None
    ) -> list[Decoded]:
        model, mel = self.whisper.model, self.whisper.feature_extractor
        # One at a time, since a batch's attention outgrows the processor's cache.
        spectrograms = (mel(np.pad(each, (0, samples - len(each))), padding=0) for each in windows)
        singles = [model.encode(_stored([each[None]]), to_cpu=True) for each in spectrograms]
        coarse = [_joined(np.asarray(each)) for each in singles]
        if language is None and model.is_multilingual:
            detected = [dict(ranked) for ranked in model.detect_language(_stored(coarse))]
            languages = [token.strip("<|>") for token in likeliest_languages(detected)]
        else:
            languages = [language or "en"] * len(windows)
        tokenizers = [
            Tokenizer(self.whisper.hf_tokenizer, model.is_multilingual, "transcribe", each)
            for each in languages
        ]
        prompt = tokenizers[0].encode(f" {self.prompt}") if self.prompt else []
        prompts = [self.whisper.get_prompt(each, prompt, True) for each in tokenizers]
        most = most_tokens(samples)
        results = model.generate(
            _stored(singles),
            prompts,
            beam_size=1,
            # CTranslate2 writes up to half of this, and no more than the prompt leaves.
            max_length=min(max(2 * most, most + len(prompts[0])), self.whisper.max_length),
            suppress_tokens=get_suppressed_tokens(tokenizers[0], [-1]),
        )
        decoded = []
        for row, tokenizer in enumerate(tokenizers):
            text = [token for token in results[row].sequences_ids[0] if token < tokenizer.eot]
            frames = len(windows[row]) // mel.hop_length // JOINED_FRAMES
            [timings] = self.whisper.find_alignment(
                tokenizer, [text], _stored([coarse[row]]), frames, SMOOTHED_FRAMES
            )
            decoded.append(Decoded(languages[row], [_word(timing) for timing in timings]))
        return decoded


def _joined(frames: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(frames.reshape(1, -1, JOINED_FRAMES, frames.shape[-1]).mean(axis=2))


def _stored(batches: Sequence[Any]) -> StorageView:
    return StorageView.from_array(np.ascontiguousarray(np.concatenate(batches)))


def _word(timing: dict[str, Any]) -> Word:
    start_ns, end_ns = (round(timing[edge] * JOINED_FRAMES * 1e9) for edge in ("start", "end"))
    return Word(timing["word"], start_ns, end_ns, float(timing["probability"]))
