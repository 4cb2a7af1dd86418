"""The `whisper` transcriber: OpenAI's own engine, on PyTorch."""

from deixis import Component, hookimpl
from deixis_whisper_core import WhisperOptions

CONTRACT_VERSION = 1


@hookimpl
def deixis_transcribers() -> list[Component]:
    return [
        Component(
            "whisper",
            "deixis_whisper.transcriber:WhisperTranscriber",
            WhisperOptions,
            summary="OpenAI's Whisper, given only the speech, with the time of each word.",
        )
    ]
