"""The `faster-whisper` transcriber: Whisper's models on CTranslate2."""

from typing import Literal

from deixis import Component, hookimpl
from deixis_whisper_core import WhisperOptions

CONTRACT_VERSION = 1


class FasterWhisperOptions(WhisperOptions):
    precision: Literal["int8", "float16", "float32"] = "int8"
    """The model's arithmetic. `float16` needs a GPU."""


@hookimpl
def deixis_transcribers() -> list[Component]:
    return [
        Component(
            "faster-whisper",
            "deixis_faster_whisper.transcriber:FasterWhisperTranscriber",
            FasterWhisperOptions,
            summary="Whisper in 8-bit arithmetic on CTranslate2, with the time of each word.",
        )
    ]
