"""The transcriber contract."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from deixis.voice.sound import Sound


class Word(NamedTuple):
    """A word with its punctuation. Its times count from the first sample of its clip."""

    text: str
    start_ns: int
    end_ns: int
    probability: float = 1.0


@dataclass(frozen=True)
class Transcript:
    """What was said in one clip. Without arguments, that nothing was."""

    text: str = ""
    words: tuple[Word, ...] = ()
    """In order of time, and within the clip."""
    doubtful: bool = False
    """Whether a person should listen to the clip before trusting the text."""


class Transcriber(ABC):
    """Built from its options for each session, so building is cheap: a model is loaded once a
    process, and not before there is speech to transcribe."""

    def warm_up(self) -> None:  # noqa: B027
        """Loads the model now, so that the first clip needn't wait for it."""

    @abstractmethod
    def transcribe(self, clips: Iterable[Sound]) -> Iterable[Transcript]:
        """One transcript for each clip, in order. A clip without speech gets an empty one.

        Clips are spans of one audio stream, of any length from no samples up. They are read as
        they are asked for, so that a long session needn't fit in memory.
        """
