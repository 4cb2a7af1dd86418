"""The words of any span of a session, so that they follow an interaction's bounds."""

from collections.abc import Callable, Iterable, Mapping

from pydantic import TypeAdapter

from deixis.voice.transcripts import Transcript, Word

SpanNs = tuple[int, int]
"""A start and an end in session time."""

Transcribe = Callable[[SpanNs, list[SpanNs]], Transcript | None]
"""Takes a span and those of its parts that have no transcript. None if they add nothing."""

HEARD = TypeAdapter(list[tuple[SpanNs, Transcript]])


class SessionWords:
    """`heard` has the transcript of each span that was transcribed, with words in session time."""

    def __init__(
        self, heard: Mapping[SpanNs, Transcript], transcribe: Transcribe | None = None
    ) -> None:
        self._heard, self._transcribe = heard, transcribe
        self._known = dict(heard)

    def within(self, span_ns: SpanNs) -> Transcript | None:
        """None if the session has no words and can get none. New speech is transcribed now."""
        if (self._heard or self._transcribe) and span_ns not in self._known:
            picked, rest_ns = self._picked(span_ns)
            fresh = self._transcribe(span_ns, rest_ns) if rest_ns and self._transcribe else None
            self._known[span_ns] = fresh or picked
        return self._known.get(span_ns)

    def _picked(self, span_ns: SpanNs) -> tuple[Transcript, list[SpanNs]]:
        """The words whose middle is in the span, and the parts of it that nothing covers."""
        words: list[Word] = []
        rest_ns, doubtful, space = [span_ns], False, " "
        for heard_ns in sorted(self._heard, key=lambda each: -_shared_ns(each, span_ns)):
            heard = self._heard[heard_ns]
            if _shared_ns(heard_ns, span_ns) <= 0 or (heard.text and not heard.words):
                continue
            if taken := [w for w in heard.words if any(is_within(w, *each) for each in rest_ns)]:
                words, doubtful = words + taken, doubtful or heard.doubtful
                space = "" if heard.words[1:] and " " not in heard.text else space  # as in Chinese
            rest_ns = without(rest_ns, heard_ns)
        words.sort(key=lambda word: word.start_ns)
        return Transcript(space.join(word.text for word in words), tuple(words), doubtful), rest_ns


def is_within(word: Word, start_ns: int, end_ns: int) -> bool:
    """Whether the middle of a word lies between two times."""
    return start_ns <= (word.start_ns + word.end_ns) // 2 < end_ns


def _shared_ns(one: SpanNs, other: SpanNs) -> int:
    return min(one[1], other[1]) - max(one[0], other[0])


def without(spans_ns: Iterable[SpanNs], cut_ns: SpanNs) -> list[SpanNs]:
    """What is left of the spans when one is cut out of them."""
    return [
        part
        for start_ns, end_ns in spans_ns
        for part in ((start_ns, min(end_ns, cut_ns[0])), (max(start_ns, cut_ns[1]), end_ns))
        if part[0] < part[1]
    ]
