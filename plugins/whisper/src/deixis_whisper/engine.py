"""Windows through Whisper. Each is encoded once, for language, text and word times alike."""

from collections.abc import Sequence
from pathlib import Path

import torch
import whisper
from whisper.tokenizer import Tokenizer, get_tokenizer

from deixis.learn import torch_device
from deixis.voice import Sound
from deixis_whisper.alignment import align
from deixis_whisper.cpu import pack_for_cpu
from deixis_whisper.decoder import Decoding, with_vocabulary
from deixis_whisper.weights import load_whisper
from deixis_whisper_core import WhisperOptions
from deixis_whisper_core.transcriber import Decoded, likeliest_languages, most_tokens


class WhisperEngine:
    def __init__(self, weights: Path, options: WhisperOptions) -> None:
        device = torch_device(options.device)
        self.is_half, self.model = device.type == "cuda", with_vocabulary(load_whisper(weights))
        # Whisper's sparse tensors rule out other accelerators, such as Apple's.
        if self.is_half:
            self.model.to(device)
        else:
            pack_for_cpu(self.model)
        self.tokenizer = self._tokenizer("en")
        self.prompt: list[int] = []
        if text := options.prompt.strip():
            room = self.model.dims.n_text_ctx // 2 - 1
            self.prompt = [self.tokenizer.sot_prev, *self.tokenizer.encode(f" {text}")[-room:]]

    @torch.inference_mode()
    def decode(self, windows: Sequence[Sound], samples: int, language: str | None) -> list[Decoded]:
        features = torch.cat([self._encoded(window, samples) for window in windows])
        decoding = Decoding(self.model, self.tokenizer, features)
        if not self.model.is_multilingual:
            language = "en"
        languages = (
            [language] * len(windows) if language else likeliest_languages(decoding.languages())
        )
        tokenizers = [self._tokenizer(each) for each in languages]
        prompts = [[*self.prompt, *each.sot_sequence_including_notimestamps] for each in tokenizers]
        decoded = []
        for row, text in enumerate(decoding.texts(prompts, most_tokens(samples))):
            read = slice(len(self.prompt), len(prompts[row]) + len(text.tokens))
            scores = decoding.attention(row)[:, read]
            words = align(tokenizers[row], text, scores, len(windows[row]))
            decoded.append(Decoded(languages[row], words))
        return decoded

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

    def _tokenizer(self, language: str) -> Tokenizer:
        return get_tokenizer(
            self.model.is_multilingual,
            num_languages=self.model.num_languages,
            language=language,
            task="transcribe",
        )
