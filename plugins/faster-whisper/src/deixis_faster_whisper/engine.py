"""Windows through CTranslate2. Each is encoded once, for language, text and word times."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens

from deixis import InputError
from deixis.contracts.transcriber import Word
from deixis.voice import Sound
from deixis_faster_whisper import FasterWhisperOptions
from deixis_faster_whisper.weights import converted
from deixis_whisper_core.transcriber import MOST_TOKENS, Decoded
from deixis_whisper_core.windows import WINDOW_SAMPLES

LANES = 2
"""Parts of a batch that run side by side. Decoding one, token by token, leaves cores idle."""


class Engine:
    def __init__(self, weights: Path, options: FasterWhisperOptions) -> None:
        self.prompt = options.prompt.strip()
        folder = converted(weights, options.precision)
        device, _, index = options.device.partition(":")
        try:
            self.whisper = WhisperModel(
                str(folder), device, int(index or 0), options.precision, num_workers=LANES
            )
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"faster-whisper can't run {weights} on `device: {options.device}` with "
                f"`precision: {options.precision}`: {error}"
            ) from error

    def decode(self, windows: Sequence[Sound], language: str | None) -> list[Decoded]:
        size = ceil(len(windows) / LANES)
        parts = [windows[start : start + size] for start in range(0, len(windows), size)]
        with ThreadPoolExecutor(LANES) as lanes:
            decoded = lanes.map(lambda part: self._decode(part, language), parts)
            return list(chain.from_iterable(decoded))

    def _decode(self, windows: Sequence[Sound], language: str | None) -> list[Decoded]:
        model, mel = self.whisper.model, self.whisper.feature_extractor
        padded = (np.pad(window, (0, WINDOW_SAMPLES - len(window))) for window in windows)
        encoded = self.whisper.encode(np.stack([mel(window, padding=0) for window in padded]))
        if language is None and model.is_multilingual:
            languages = [ranked[0][0].strip("<|>") for ranked in model.detect_language(encoded)]
        else:
            languages = [language or "en"] * len(windows)
        tokenizers = [
            Tokenizer(self.whisper.hf_tokenizer, model.is_multilingual, "transcribe", each)
            for each in languages
        ]
        prompt = tokenizers[0].encode(f" {self.prompt}") if self.prompt else []
        results = model.generate(
            encoded,
            [self.whisper.get_prompt(each, prompt, True) for each in tokenizers],
            beam_size=1,
            max_length=2 * MOST_TOKENS,  # CTranslate2 keeps half for a prompt
            suppress_tokens=get_suppressed_tokens(tokenizers[0], [-1]),
        )
        texts = [[t for t in each.sequences_ids[0] if t < tokenizers[0].eot] for each in results]
        frames = [len(window) // mel.hop_length for window in windows]
        # A batch is aligned in one language at a time; nearly always it has only one.
        aligned = {
            code: self.whisper.find_alignment(tokenizer, texts, encoded, frames)
            for code, tokenizer in dict(zip(languages, tokenizers, strict=True)).items()
        }
        return [
            Decoded(code, [_word(timing) for timing in aligned[code][index]])
            for index, code in enumerate(languages)
        ]


def _word(timing: dict[str, Any]) -> Word:
    start_ns, end_ns = (round(timing[edge] * 1e9) for edge in ("start", "end"))
    return Word(timing["word"], start_ns, end_ns, float(timing["probability"]))
