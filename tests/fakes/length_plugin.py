"""A one-file plugin: transcribers that need no download. One can die on cue."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import numpy as np

from deixis import Component, Options, hookimpl
from deixis.contracts.transcriber import Transcriber, Transcript, Word
from deixis_whisper_core.windows import passages


class LengthOptions(Options):
    prefix: str = "sound"
    poison: str | None = None


class Length(Transcriber):
    """Hears in a clip how many seconds it lasts."""

    def __init__(self, options):
        self.options = options

    def transcribe(self, clips):
        for clip in clips:
            take(self.options.poison)
            text = f"{self.options.prefix} {len(clip) / 16_000:.0f}"
            yield Transcript(text, (Word(text, 0, 10**8),)) if np.any(clip) else Transcript()


class Voiced(Transcriber):
    """The voice detection that both Whisper transcribers begin with, and none of their decoding."""

    def __init__(self, options):
        pass

    def transcribe(self, clips):
        return [Transcript(" ".join("speech" for _ in passages(0, clip))) for clip in clips]


def take(poison):
    """Kills the first process to come here while that file exists."""
    with suppress(FileNotFoundError, TypeError):
        Path(poison).unlink()
        os.kill(os.getpid(), signal.SIGKILL)


@hookimpl
def deixis_transcribers():
    return [Component("length", Length, LengthOptions), Component("voiced", Voiced)]
