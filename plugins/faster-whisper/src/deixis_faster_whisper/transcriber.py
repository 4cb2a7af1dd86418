"""Imports CTranslate2 only once there is speech."""

from collections.abc import Sequence

from deixis.voice import Sound
from deixis_whisper_core.transcriber import Decoded, WindowTranscriber


class FasterWhisperTranscriber(WindowTranscriber):
    def decode(self, windows: Sequence[Sound], samples: int, language: str | None) -> list[Decoded]:
        from deixis_faster_whisper.engine import FasterWhisperEngine

        return self.loaded(FasterWhisperEngine).decode(windows, samples, language)
