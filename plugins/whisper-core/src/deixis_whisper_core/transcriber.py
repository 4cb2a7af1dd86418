"""All of a Whisper transcriber but its engine: gating, packing, second tries and doubts."""

import unicodedata
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from deixis.contracts.transcriber import Transcriber, Transcript, Word
from deixis.kit import files_under, locate
from deixis.voice import RATE_HZ, Sound
from deixis_whisper_core.faults import is_doubtful, suspect_passages, without_echo
from deixis_whisper_core.options import WhisperOptions
from deixis_whisper_core.windows import (
    FULL_SAMPLES,
    SHORTEST_SAMPLES,
    Passage,
    SpeechWindow,
    fitted_samples,
    pack,
    passages,
    room_in,
)

E = TypeVar("E")

__all__ = ["Decoded", "WindowTranscriber", "likeliest_languages", "most_tokens"]

BATCH = 6
"""Windows decoded together. Each step reads all the decoder's weights, for one or for many."""
SPARE_SAMPLES = 5 * RATE_HZ
"""A last window with this much room left waits for what must be heard again."""

Heard = tuple[Passage, list[Word]]


class Decoded(NamedTuple):
    language: str
    words: Sequence[Word]
    """As Whisper's tokenizer splits them: with the space before them, and punctuation apart."""


class Attempt(NamedTuple):
    """What one decoding of a window gave."""

    heard: list[Heard]
    suspects: list[Passage]
    """Those whose words may be wrong or misplaced."""
    language: str


class WindowTranscriber(Transcriber):
    def __init__(self, options: WhisperOptions) -> None:
        self.options = options

    @abstractmethod
    def decode(
        self, windows: Sequence[Sound], samples: int, language: str | None
    ) -> Sequence[Decoded]:
        """The words in each window, once silence has brought it to `samples`: whole seconds, and
        at most 30. Its language is detected if none is given."""

    def loaded(self, engine: Callable[[Path, Any], E]) -> E:
        """`engine(weights, options)`, built once a process unless the weights change."""
        weights = locate(self.options.model)
        written_ns = tuple(file.stat().st_mtime_ns for file in files_under(weights))
        loaded: E = _load(engine, weights, self.options, written_ns)
        return loaded

    def warm_up(self) -> None:
        self.decode([np.zeros(RATE_HZ, np.float32)], SHORTEST_SAMPLES, self.options.language)

    def transcribe(self, clips: Iterable[Sound]) -> list[Transcript]:
        room = room_in(self.options.window_s)
        heard: list[dict[int, tuple[list[Word], bool]]] = []

        def speech() -> Iterator[Passage]:
            for index, clip in enumerate(clips):
                heard.append({})
                yield from passages(index, clip, room)

        for passage, words in self._hear_all(pack(speech(), room), room):
            heard[passage.clip][passage.offset] = words, is_doubtful(passage, words)
        return [_transcript([parts[offset] for offset in sorted(parts)]) for parts in heard]

    def _hear_all(self, windows: Iterator[SpeechWindow], room: int) -> Iterator[Heard]:
        """Whisper may skip or repeat a line that is like its neighbour. Such lines are put off, and
        heard again among others, in the room that the last window has left."""
        put_off: list[Passage] = []
        languages: set[str] = set()
        batch = list(islice(windows, BATCH))
        while batch:
            coming = list(islice(windows, BATCH))
            if not coming and room - len(batch[-1].sound()) >= SPARE_SAMPLES:
                put_off += batch.pop().passages
            for heard, suspects, language in self._try(batch, self.options.language):
                yield from heard
                put_off = [*suspects[::2], *put_off, *suspects[1::2]]
                languages.add(language)
            batch = coming
        # Whisper can take a few short lines for another language, and then translates them.
        known = next(iter(languages)) if len(languages) == 1 else self.options.language
        last_windows = pack(put_off, room)
        while batch := list(islice(last_windows, BATCH)):
            yield from self._hear(batch, known, self.options.window_s * RATE_HZ if languages else 0)

    def _hear(
        self, windows: Sequence[SpeechWindow], language: str | None, least_samples: int = 0
    ) -> Iterator[Heard]:
        """What still goes wrong is heard with fewer neighbours, in the language first found and in
        a full window, since a short one may have caused the fault."""
        for heard, suspects, found in self._try(windows, language, least_samples):
            yield from heard
            even, odd = suspects[::2], suspects[1::2]
            groups = [even + odd] if heard else [even, odd]
            again = [SpeechWindow(group) for group in groups if group]
            yield from self._hear(again, found, FULL_SAMPLES)

    def _try(
        self, windows: Sequence[SpeechWindow], language: str | None, least_samples: int = 0
    ) -> Iterator[Attempt]:
        if not windows:
            return
        sounds = [window.sound() for window in windows]
        samples = max(least_samples, *(fitted_samples(s, self.options.window_s) for s in sounds))
        for window, decoded in zip(windows, self.decode(sounds, samples, language), strict=True):
            words = without_echo(_punctuated(decoded.words))
            dealt = list(zip(window.passages, window.deal(words), strict=True))
            could_differ = len(dealt) > 1 or samples < FULL_SAMPLES
            suspect = suspect_passages(window, words) if could_differ else []
            heard = [each for index, each in enumerate(dealt) if index not in suspect]
            yield Attempt(heard, [window.passages[index] for index in suspect], decoded.language)


def most_tokens(samples: int) -> int:
    """What Whisper may write for a window, which ends a loop. Its own limit is 224 in 30 s."""
    return 224 * samples // FULL_SAMPLES


def likeliest_languages(probabilities: Sequence[Mapping[str, float]]) -> list[str]:
    """A language for each window. One that is unsure of its own leans to that of the others."""
    prior = {code: sum(each[code] for each in probabilities) for code in probabilities[0]}
    return [max(each, key=lambda code: each[code] * prior[code]) for each in probabilities]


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


def _transcript(parts: Sequence[tuple[list[Word], bool]]) -> Transcript:
    words = [word for words, _ in parts for word in words]
    return Transcript(
        "".join(word.text for word in words).strip(),
        tuple(word._replace(text=word.text.strip()) for word in words),
        any(doubtful for _, doubtful in parts),
    )
