"""Windows through Whisper. Each is encoded once, for language, text and word times alike."""

from collections.abc import Sequence
from pathlib import Path

import torch
import whisper
from whisper.tokenizer import get_tokenizer

from deixis import InputError
from deixis.voice import Sound
from deixis_whisper.alignment import align
from deixis_whisper.weights import load_whisper
from deixis_whisper_core import WhisperOptions
from deixis_whisper_core.transcriber import MOST_TOKENS, Decoded


class Engine:
    def __init__(self, weights: Path, options: WhisperOptions) -> None:
        self.model = load_whisper(weights).to(_device(options.device))
        self.prompt = options.prompt

    @torch.inference_mode()
    def decode(self, windows: Sequence[Sound], language: str | None) -> list[Decoded]:
        model = self.model
        mels = [
            whisper.log_mel_spectrogram(whisper.pad_or_trim(window), model.dims.n_mels)
            for window in windows
        ]
        options = whisper.DecodingOptions(
            language=language if model.is_multilingual else "en",
            prompt=self.prompt,
            without_timestamps=True,
            sample_len=MOST_TOKENS,
            fp16=model.device.type == "cuda",
        )
        results = whisper.decode(model, torch.stack(mels).to(model.device), options)
        return [self._timed(*each) for each in zip(results, windows, strict=True)]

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


def _device(name: str) -> torch.device:
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    device = torch.device(name if name != "auto" else "cuda" if gpus else "cpu")
    if device.type == "cuda" and (device.index or 0) >= gpus:
        raise InputError(f'whisper: no device "{name}" among {gpus} GPUs. Set `device: auto`.')
    return device
