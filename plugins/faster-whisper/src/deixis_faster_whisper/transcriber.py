"""Imports CTranslate2 only once there is speech."""

import os
from collections.abc import Sequence

from deixis.voice import Sound
from deixis_whisper_core.transcriber import Decoded, WindowTranscriber

# CTranslate2 reads this as it is imported. Without it, a third of the encoder's time goes on
# getting the same memory from the system again for every layer.
os.environ.setdefault("CT2_CPU_ALLOCATOR_CACHE_MB", "512")


class FasterWhisperTranscriber(WindowTranscriber):
    def decode(self, windows: Sequence[Sound], samples: int, language: str | None) -> list[Decoded]:
        from deixis_faster_whisper.engine import FasterWhisperEngine

        return self.loaded(FasterWhisperEngine).decode(windows, samples, language)
