"""Imports CTranslate2 only once there is speech."""

from deixis.voice.sound import Sound
from deixis.voice.transcribing import Decoded, WindowTranscriber


class FasterWhisperTranscriber(WindowTranscriber):
    def decode(self, window: Sound, language: str | None) -> Decoded:
        from deixis_faster_whisper.engine import Engine

        return self.loaded(Engine).decode(window, language)
