"""Makes a corrected transcript follow the bounds, as the transcriber's own words do."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from deixis.contracts.transcriber import Word
from deixis.study import Edit, is_within
from deixis_review.subject import Subject


def transcript_within(
    parts: Sequence[Subject], start_ns: int, end_ns: int, *, with_untimed: bool = True
) -> Edit[str] | None:
    """The text of a span that was made from these interactions; None if nobody corrected theirs.

    A typed word has the time of the heard word that it stands for. If none was heard, the typed
    ones have no time, and all stay unless `with_untimed` is off.
    """
    study, session = parts[0].study, parts[0].interaction.session
    corrected = [p for p in parts if p.interaction.transcript != study.heard(p.interaction.id)]
    if not corrected:
        return None
    typed: list[Word] = []
    for part in corrected:
        text = part.interaction.transcript
        if heard := study.transcript(session, *part.span_ns).words:
            typed += (w for w in _timed(text.split(), heard) if is_within(w, start_ns, end_ns))
        elif with_untimed and text:
            typed.append(Word(text, *part.span_ns))
    gained = [
        word
        for word in study.transcript(session, start_ns, end_ns).words
        if not any(is_within(word, *part.span_ns) for part in corrected)
    ]
    text = " ".join(word.text for word in sorted(typed + gained, key=lambda w: w.start_ns))
    authors = {part.label.transcript.by for part in corrected if part.label.transcript}
    return Edit(text, "person" if authors == {"person"} and not gained else "model")


def _timed(typed: list[str], heard: Sequence[Word]) -> Iterator[Word]:
    def bare(text: str) -> str:
        return "".join(filter(str.isalnum, text)).casefold()

    matcher = SequenceMatcher(None, [bare(w.text) for w in heard], [*map(bare, typed)], False)
    for _, first, end, typed_first, typed_end in matcher.get_opcodes():
        texts = typed[typed_first:typed_end]
        # An inserted word goes with the one before it, unless that ends a sentence.
        if first == end and first and typed[typed_first - 1][-1] not in ".?!":
            first = end = first - 1
        for number, text in enumerate(texts):
            at = min(first + number * (end - first) // len(texts), len(heard) - 1)
            yield heard[at]._replace(text=text)
