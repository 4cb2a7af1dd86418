"""What was said in a clip, word by word."""

from dataclasses import dataclass
from typing import NamedTuple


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
