"""One window through CTranslate2. Its encoder runs once, for language, text and word times."""

from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens

from deixis import InputError
from deixis.contracts.transcriber import Word
from deixis.voice.sound import Sound
from deixis.voice.transcribing import MOST_TOKENS, Decoded
from deixis.voice.windows import WINDOW_SAMPLES
from deixis_faster_whisper import FasterWhisperOptions
from deixis_faster_whisper.weights import converted


class Engine:
    def __init__(self, weights: Path, options: FasterWhisperOptions) -> None:
        folder = converted(weights, options.precision)
        device, _, index = options.device.partition(":")
        try:
            self.whisper = WhisperModel(str(folder), device, int(index or 0), options.precision)
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"faster-whisper can't run {weights} on `device: {options.device}` with "
                f"`precision: {options.precision}`: {error}"
            ) from error

    def decode(self, window: Sound, language: str | None) -> Decoded:
        whisper, model = self.whisper, self.whisper.model
        padded = np.pad(window, (0, WINDOW_SAMPLES - len(window)))
        encoded = whisper.encode(whisper.feature_extractor(padded, padding=0))
        if not model.is_multilingual:
            language = "en"
        elif language is None:
            likeliest, _ = model.detect_language(encoded)[0][0]
            language = likeliest.strip("<|>")
        tokenizer = Tokenizer(whisper.hf_tokenizer, model.is_multilingual, "transcribe", language)
        [result] = model.generate(
            encoded,
            [[*tokenizer.sot_sequence, tokenizer.no_timestamps]],
            beam_size=1,
            max_length=2 * MOST_TOKENS,  # CTranslate2 keeps half for a prompt
            suppress_tokens=get_suppressed_tokens(tokenizer, [-1]),
        )
        tokens = [token for token in result.sequences_ids[0] if token < tokenizer.eot]
        if not tokens:
            return Decoded(language, [])
        frames = len(window) // whisper.feature_extractor.hop_length
        [words] = whisper.find_alignment(tokenizer, [tokens], encoded, frames)
        return Decoded(language, [_word(**word) for word in words])


def _word(word: str, start: float, end: float, probability: float, tokens: object) -> Word:
    return Word(word, round(start * 1e9), round(end * 1e9), float(probability))
