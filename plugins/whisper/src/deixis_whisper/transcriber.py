"""Imports torch only once there is speech."""

from collections.abc import Sequence

from deixis.voice import Sound
from deixis_whisper_core.transcriber import Decoded, WindowTranscriber


class WhisperTranscriber(WindowTranscriber):
    def decode(self, windows: Sequence[Sound], samples: int, language: str | None) -> list[Decoded]:
        from deixis_whisper.engine import WhisperEngine

        return self.loaded(WhisperEngine).decode(windows, samples, language)
