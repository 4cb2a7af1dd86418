"""The transcriber contract."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from deixis.voice.sound import Sound
from deixis.voice.transcripts import Transcript, Word

__all__ = ["Transcriber", "Transcript", "Word"]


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
