"""An interaction's words with their times and corrections, which follow its bounds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from deixis.study.alignment import aligned, is_spaced
from deixis.study.label_types import Author, Edit, StoredWords, WordLabel
from deixis.study.timeline import Timeline
from deixis.study.words import SpanNs, without
from deixis.voice.transcripts import Transcript, Word

Hear = Callable[[SpanNs], Transcript | None]

SHORTEST_GAP_NS = 10_000_000
"""Less than this holds no word. Storing a time and reading it back may shift it a little."""


@dataclass(frozen=True)
class Wording:
    """The words of `span_ns`, in session time. A correction has the time of the word that it
    replaces, and a word belongs to the bounds that hold its middle."""

    span_ns: SpanNs
    words: tuple[WordLabel, ...] = ()
    doubtful: bool = False
    typed_by: Author = "person"

    @classmethod
    def heard_in(cls, span_ns: SpanNs, heard: Transcript) -> Self:
        def inside(time_ns: int) -> int:
            return min(max(time_ns, span_ns[0]), span_ns[1])

        slots = [
            WordLabel(text, inside(word.start_ns), inside(word.end_ns), None, word.probability)
            for text, word in zip(_spaced(heard), heard.words, strict=True)
        ]
        if heard.text and not slots:
            slots = [WordLabel(f" {heard.text}", *span_ns, timed=False)]
        return cls(span_ns, tuple(slots), heard.doubtful)

    @classmethod
    def read(cls, stored: StoredWords, timeline: Timeline) -> Self | None:
        """None if the stream that the times count from is gone."""
        start_ns = timeline.time_of(stored.start)
        if start_ns is None:
            return None
        span_ns, words = (start_ns, start_ns + stored.length_ns), _shifted(stored.words, start_ns)
        return cls(span_ns, words, stored.doubtful, stored.typed_by)

    def stored(self, timeline: Timeline) -> StoredWords:
        """As `Label.words` holds them."""
        start = timeline.anchor(self.span_ns[0])
        start_ns = timeline.time_of(start)
        assert start_ns is not None  # an anchor is on a synchronised stream
        words, length_ns = _shifted(self.words, -start_ns), self.span_ns[1] - start_ns
        return StoredWords(start, length_ns, words, self.doubtful, self.typed_by)

    def heard(self, span_ns: SpanNs) -> str:
        """The transcriber's text, without the corrections."""
        return "".join(word.heard for word in self._within(span_ns)).strip()

    def text(self, span_ns: SpanNs) -> Edit[str]:
        words = self._within(span_ns)
        is_corrected = any(word.typed is not None for word in words)
        return Edit("".join(map(_text, words)).strip(), self.typed_by if is_corrected else "model")

    def timed(self, span_ns: SpanNs) -> list[Word]:
        """Empty unless every word has a time. Several in the place of one share its time."""
        words = self._within(span_ns)
        if not all(word.timed for word in words):
            return []
        return [each for word in words for each in _divided(word)]

    def retyped(self, text: Edit[str], span_ns: SpanNs) -> Self:
        """With `text` in place of the words of that span."""
        if text.value.strip() == self.text(span_ns).value:
            return self
        old = self._within(span_ns) or [WordLabel("", *span_ns, timed=False)]
        texts = aligned(f" {text.value.strip()}", [word.heard or _text(word) for word in old])
        new = [
            replace(word, typed=None if typed == word.heard else typed)
            for word, typed in zip(old, texts, strict=True)
        ]
        doubtful = self.doubtful and text.by == "model"
        return replace(self._with(new, span_ns), doubtful=doubtful, typed_by=text.by)

    def retimed(self, words: Sequence[Word], span_ns: SpanNs) -> Self:
        """With a person's words and times in place of those of that span."""
        new = [WordLabel("", word.start_ns, word.end_ns, f" {word.text}") for word in words]
        if not all(is_spaced(word.heard) for word in self._within(span_ns)):
            new[1:] = [replace(word, typed=_text(word).strip()) for word in new[1:]]
        erased = [replace(word, typed="") for word in self._within(span_ns) if word.heard]
        return replace(self._with(erased + new, span_ns), doubtful=False, typed_by="person")

    def covering(self, span_ns: SpanNs, hear: Hear) -> Self:
        """With the words of any part of that span that it has none for."""
        return self._filled(span_ns, without([span_ns], self.span_ns), hear)

    def joined(self, own_ns: SpanNs, later: Self, later_ns: SpanNs, hear: Hear) -> Self:
        """The words of two interactions, and of the gap between them."""
        span_ns = own_ns[0], max(own_ns[1], later_ns[1])
        own = [word for word in self.words if _middle_ns(word) < own_ns[1]]
        after_ns = max(own_ns[1], later_ns[0])
        theirs = [word for word in later.words if _middle_ns(word) >= after_ns]
        both = replace(
            self,
            span_ns=(self.span_ns[0], max(later.span_ns[1], own_ns[1])),
            words=(*own, *theirs),
            doubtful=self.doubtful or later.doubtful,
            typed_by=later.typed_by if later.is_corrected else self.typed_by,
        )
        return both._filled(span_ns, without(without([span_ns], own_ns), later_ns), hear)

    @property
    def is_corrected(self) -> bool:
        return any(word.typed is not None for word in self.words)

    def _filled(self, span_ns: SpanNs, gaps_ns: list[SpanNs], hear: Hear) -> Self:
        gaps_ns = [gap_ns for gap_ns in gaps_ns if gap_ns[1] - gap_ns[0] >= SHORTEST_GAP_NS]
        heard = hear(span_ns) if gaps_ns else None
        if heard is None:
            return self
        fresh = self.heard_in(span_ns, heard)
        reach_ns = min(self.span_ns[0], span_ns[0]), max(self.span_ns[1], span_ns[1])
        wider = replace(self, span_ns=reach_ns)
        if not any(_overlaps(word, gap_ns) for word in fresh.words for gap_ns in gaps_ns):
            return wider
        if not self.is_corrected:  # a word that the old bound cut in two is now heard whole
            return replace(wider._with(fresh.words, span_ns), doubtful=fresh.doubtful)
        for gap_ns in gaps_ns:
            gained = [word for word in fresh._within(gap_ns) if word.timed]
            wider = replace(wider, words=_in_order([*wider.words, *gained]))
            wider = replace(wider, doubtful=wider.doubtful or bool(gained and fresh.doubtful))
        return wider

    def _within(self, span_ns: SpanNs) -> list[WordLabel]:
        return [word for word in self.words if _belongs(word, span_ns)]

    def _with(self, words: Sequence[WordLabel], span_ns: SpanNs) -> Self:
        outside = [word for word in self.words if not _belongs(word, span_ns)]
        return replace(self, words=_in_order([*outside, *words]))


def _text(word: WordLabel) -> str:
    return word.heard if word.typed is None else word.typed


def _middle_ns(word: WordLabel) -> int:
    return (word.start_ns + word.end_ns) // 2


def _overlaps(word: WordLabel, span_ns: SpanNs) -> bool:
    return word.start_ns < span_ns[1] and span_ns[0] < word.end_ns


def _belongs(word: WordLabel, span_ns: SpanNs) -> bool:
    if not word.timed:
        return _overlaps(word, span_ns)
    return span_ns[0] <= _middle_ns(word) < span_ns[1] or word.start_ns == word.end_ns == span_ns[1]


def _in_order(words: Sequence[WordLabel]) -> tuple[WordLabel, ...]:
    return tuple(sorted(words, key=lambda word: word.start_ns))


def _shifted(words: Sequence[WordLabel], by_ns: int) -> tuple[WordLabel, ...]:
    return tuple(replace(w, start_ns=w.start_ns + by_ns, end_ns=w.end_ns + by_ns) for w in words)


def _divided(word: WordLabel) -> Iterator[Word]:
    if word.typed is None:
        yield Word(word.heard.strip(), word.start_ns, word.end_ns, word.probability)
        return
    texts, length_ns = word.typed.split(), word.end_ns - word.start_ns
    for at, text in enumerate(texts):
        start_ns, end_ns = (word.start_ns + n * length_ns // len(texts) for n in (at, at + 1))
        yield Word(text, start_ns, end_ns)


def _spaced(heard: Transcript) -> list[str]:
    """The part of the text that each word stands for, since only the text has the spaces."""
    texts, rest = [], f" {heard.text}"
    for word in heard.words:
        space = rest[: len(rest) - len(rest.lstrip())]
        texts.append(space + word.text.strip())
        rest = rest.removeprefix(texts[-1])
    if not texts or "".join(texts).strip() == heard.text:
        return texts
    return aligned(f" {heard.text}", [f" {word.text}" for word in heard.words])
