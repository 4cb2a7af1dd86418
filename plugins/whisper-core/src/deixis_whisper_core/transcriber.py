"""All of a Whisper transcriber but its engine: gating, packing, second tries and doubts."""

import unicodedata
import zlib
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, starmap
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import numpy as np

from deixis.contracts.transcriber import Transcriber, Transcript, Word
from deixis.kit import files_under, locate
from deixis.voice import RATE_HZ, Sound
from deixis_whisper_core.options import WhisperOptions
from deixis_whisper_core.windows import Passage, Window, pack, passages

E = TypeVar("E")

__all__ = ["MOST_TOKENS", "Decoded", "WindowTranscriber"]

BATCH = 6
"""Windows decoded together. Each step reads all the decoder's weights, for one or for many."""
MOST_TOKENS = 224
"""What Whisper may write for one window, which ends a loop. It is Whisper's own limit."""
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
    def decode(self, windows: Sequence[Sound], language: str | None) -> Sequence[Decoded]:
        """The words in each window of at most 30 s. Its language is detected if none is given."""

    def loaded(self, engine: Callable[[Path, Any], E]) -> E:
        """`engine(weights, options)`, built once a process unless the weights change."""
        weights = locate(self.options.model)
        written_ns = tuple(file.stat().st_mtime_ns for file in files_under(weights))
        loaded: E = _load(engine, weights, self.options, written_ns)
        return loaded

    def warm_up(self) -> None:
        self.decode([np.zeros(RATE_HZ, np.float32)], self.options.language)

    def transcribe(self, clips: Iterable[Sound]) -> list[Transcript]:
        heard: list[dict[int, tuple[list[Word], bool]]] = []

        def speech() -> Iterator[Passage]:
            for index, clip in enumerate(clips):
                heard.append({})
                yield from passages(index, clip)

        windows = pack(speech())
        while batch := list(islice(windows, BATCH)):
            for passage, words in self._hear(batch, self.options.language):
                heard[passage.clip][passage.offset] = words, _is_doubtful(passage, words)
        return [_transcript([parts[offset] for offset in sorted(parts)]) for parts in heard]

    def _hear(
        self, windows: Sequence[Window], language: str | None
    ) -> Iterator[tuple[Passage, list[Word]]]:
        results = self.decode([window.sound() for window in windows], language)
        for window, decoded in zip(windows, results, strict=True):
            words = _punctuated(decoded.words)
            dealt = list(zip(window.passages, window.deal(words), strict=True))
            is_broken = any(map(window.straddles, words)) or any(starmap(_is_broken, dealt))
            if is_broken and len(dealt) > 1:
                # Whisper may skip or repeat a line that is like its neighbour, which misplaces
                # the words around it too. With less in the window it doesn't.
                half = len(dealt) // 2
                halves = [Window(window.passages[:half]), Window(window.passages[half:])]
                yield from self._hear(halves, decoded.language)
            else:
                yield from dealt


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
