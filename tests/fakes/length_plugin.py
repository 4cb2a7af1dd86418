"""A one-file plugin: a transcriber with no weights, which notes each call and can die on cue."""

import os
import signal
from pathlib import Path

import numpy as np

from deixis import Component, Options, hookimpl
from deixis.contracts.transcriber import Transcriber, Transcript, Word


class LengthOptions(Options):
    prefix: str = "sound"
    notes: str | None = None
    """A folder. Each clip adds a line to its `clips`, and whoever takes its `poison` is killed."""


class Length(Transcriber):
    """Hears in a clip how many seconds it lasts."""

    def __init__(self, options):
        self.options = options

    def transcribe(self, clips):
        for clip in clips:
            if self.options.notes:
                self._note(Path(self.options.notes))
            text = f"{self.options.prefix} {len(clip) / 16_000:.0f}"
            yield Transcript(text, (Word(text, 0, 10**8),)) if np.any(clip) else Transcript()

    def _note(self, folder):
        with (folder / "clips").open("a") as file:
            file.write(f"{os.getpid()}\n")
        try:
            (folder / "poison").unlink()
        except FileNotFoundError:
            return
        os.kill(os.getpid(), signal.SIGKILL)


@hookimpl
def deixis_transcribers():
    return [Component("length", Length, LengthOptions)]
