"""All of a Whisper transcriber but its engine: gating, packing, second tries and doubts."""

import unicodedata
import zlib
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

from deixis.checkpoints import locate
from deixis.contracts.transcriber import Transcriber, Transcript, Word
from deixis.digests import files_under
from deixis.voice.options import WhisperOptions
from deixis.voice.sound import RATE_HZ, Sound
from deixis.voice.windows import Passage, Window, pack, passages

E = TypeVar("E")

MOST_TOKENS = 224
"""What Whisper may write for one window. A window that needs more is heard in halves."""
SURE = 0.6
"""A passage whose words' mean probability is lower is doubtful."""
LOOPING = 2.4
"""Text that zlib shrinks by more than this repeats itself. It is Whisper's own limit."""
SLOWEST_S = 2.0
"""With more speech than this for each word, some were skipped."""


class Decoded(NamedTuple):
    language: str
    words: Sequence[Word]
    """As Whisper's tokenizer splits them: with the space before them, and punctuation apart."""


class WindowTranscriber(Transcriber):
    def __init__(self, options: WhisperOptions) -> None:
        self.options = options

    @abstractmethod
    def decode(self, window: Sound, language: str | None) -> Decoded:
        """The words in at most 30 s of speech. The language is detected if it is None."""

    def loaded(self, engine: Callable[[Path, Any], E]) -> E:
        """`engine(weights, options)`, built once a process unless the weights change."""
        weights = locate(self.options.model)
        written_ns = tuple(file.stat().st_mtime_ns for file in files_under(weights))
        loaded: E = _load(engine, weights, self.options, written_ns)
        return loaded

    def transcribe(self, clips: Iterable[Sound]) -> list[Transcript]:
        heard: list[list[tuple[list[Word], bool]]] = []

        def speech() -> Iterator[Passage]:
            for index, clip in enumerate(clips):
                heard.append([])
                yield from passages(index, clip)

        for window in pack(speech()):
            for passage, words in self._hear(window, self.options.language):
                heard[passage.clip].append((words, _is_doubtful(passage, words)))
        return [_transcript(parts) for parts in heard]

    def _hear(self, window: Window, language: str | None) -> Iterator[tuple[Passage, list[Word]]]:
        language, pieces = self.decode(window.sound(), language)
        dealt = list(zip(window.passages, window.deal(_punctuated(pieces)), strict=True))
        if len(dealt) == 1 or not any(_is_broken(*each) for each in dealt):
            yield from dealt
            return
        # Whisper skips or repeats a line that is like its neighbour, and the words around it may
        # then be misplaced. With less in the window it doesn't.
        half = len(dealt) // 2
        yield from self._hear(Window(window.passages[:half]), language)
        yield from self._hear(Window(window.passages[half:]), language)


@lru_cache(maxsize=1)
def _load(
    engine: Callable[[Path, Any], Any], weights: Path, options: WhisperOptions, _written_ns: object
) -> Any:
    return engine(weights, options)


def _punctuated(pieces: Iterable[Word]) -> list[Word]:
    """Joins punctuation to the word that it opens or follows, which keeps its own times."""
    words: list[Word] = []
    opening = ""
    for piece in pieces:
        if not all(unicodedata.category(each)[0] in "PZ" for each in piece.text):
            words.append(piece._replace(text=opening + piece.text))
            opening = ""
        elif opening or piece.text.startswith(" ") or not words:
            opening += piece.text
        else:
            words[-1] = words[-1]._replace(text=words[-1].text + piece.text)
    return words


def _is_broken(passage: Passage, words: Sequence[Word]) -> bool:
    text = "".join(word.text for word in words).encode()
    is_sparse = len(words) < max(1, len(passage.sound) / RATE_HZ / SLOWEST_S)
    return is_sparse or len(text) > LOOPING * len(zlib.compress(text))


def _is_doubtful(passage: Passage, words: Sequence[Word]) -> bool:
    return _is_broken(passage, words) or fmean(word.probability for word in words) < SURE


def _transcript(parts: Sequence[tuple[list[Word], bool]]) -> Transcript:
    words = [word for words, _ in parts for word in words]
    return Transcript(
        "".join(word.text for word in words).strip(),
        tuple(word._replace(text=word.text.strip()) for word in words),
        any(doubtful for _, doubtful in parts),
    )
