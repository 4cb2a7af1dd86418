"""A transcriber with no weights. It hears "that cop", and doubts every second clip."""

from deixis import Component, hookimpl
from deixis.contracts.transcriber import Transcriber, Transcript, Word

WORDS = (Word("that", 500_000_000, 800_000_000), Word("cop", 800_000_000, 1_200_000_000))


class Mishearing(Transcriber):
    def __init__(self, options):
        pass

    def transcribe(self, clips):
        return [Transcript("that cop", WORDS, bool(number % 2)) for number, _ in enumerate(clips)]


@hookimpl
def deixis_transcribers():
    return [Component("mishearing", Mishearing)]
