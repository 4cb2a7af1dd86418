"""Windows through Whisper. Each is encoded once, for language, text and word times alike."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

import torch
import whisper
from whisper.model import Whisper
from whisper.tokenizer import get_tokenizer

from deixis.learn import torch_device
from deixis.voice import Sound
from deixis_whisper.alignment import align
from deixis_whisper.cpu import for_cpu
from deixis_whisper.weights import load_whisper
from deixis_whisper_core import WhisperOptions
from deixis_whisper_core.transcriber import Decoded, likeliest_languages, most_tokens


class WhisperEngine:
    def __init__(self, weights: Path, options: WhisperOptions) -> None:
        device = torch_device(options.device)
        # Whisper's sparse tensors rule out other accelerators, such as Apple's.
        self.is_half, model = device.type == "cuda", load_whisper(weights)
        self.model = model.to(device) if self.is_half else for_cpu(model)
        self.prompt = options.prompt

    @torch.inference_mode()
    def decode(self, windows: Sequence[Sound], samples: int, language: str | None) -> list[Decoded]:
        features = torch.cat([self._encoded(window, samples) for window in windows])
        # Whisper takes its input for encoded already if that has the length in `dims`.
        model: Whisper = copy(self.model)
        model.dims = replace(model.dims, n_audio_ctx=features.shape[1])
        if not model.is_multilingual:
            language = "en"
        if language:
            languages = [language] * len(windows)
        else:
            languages = likeliest_languages(whisper.detect_language(model, features)[1])
        decoded = {}
        for code in set(languages):
            rows = [row for row, each in enumerate(languages) if each == code]
            options = whisper.DecodingOptions(
                language=code,
                prompt=self.prompt,
                without_timestamps=True,
                sample_len=most_tokens(samples),
                fp16=self.is_half,
            )
            results = whisper.decode(model, features[rows], options)
            for row, result in zip(rows, results, strict=True):
                decoded[row] = self._timed(result, windows[row])
        return [decoded[row] for row in range(len(windows))]

    def _encoded(self, window: Sound, samples: int) -> torch.Tensor:
        """(1, frames, width). The encoder takes as many frames as it is given positions for."""
        model = self.model
        mel = whisper.log_mel_spectrogram(whisper.pad_or_trim(window, samples), model.dims.n_mels)
        mel = mel[None].to(model.device, torch.float16 if self.is_half else torch.float32)
        positions = model.encoder.positional_embedding[: mel.shape[-1] // 2]
        encoded: torch.Tensor = torch.func.functional_call(
            model.encoder, {"positional_embedding": positions}, mel
        )
        return encoded

    def _timed(self, result: whisper.DecodingResult, window: Sound) -> Decoded:
        tokenizer = get_tokenizer(
            self.model.is_multilingual,
            num_languages=self.model.num_languages,
            language=result.language,
            task="transcribe",
        )
        tokens = [token for token in result.tokens if token < tokenizer.eot]
        words = align(self.model, tokenizer, tokens, result.audio_features, len(window))
        return Decoded(result.language, words)
