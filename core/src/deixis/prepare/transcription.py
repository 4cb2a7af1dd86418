"""The transcribe stage: what was said in each interaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from deixis.contracts.transcriber import Transcript, Word
from deixis.kit.cache import Cache
from deixis.kit.digests import digest
from deixis.kit.files import read_json, write_json
from deixis.plugins.part import Part
from deixis.sessions.audio import AudioStream
from deixis.study.timeline import Track
from deixis.study.words import SpanNs
from deixis.voice.sound import as_sound


@dataclass(frozen=True)
class CachedTranscriber:
    """Transcribes spans of one track, and remembers the result by the sound that they hold."""

    track: Track[AudioStream]
    transcriber: Part
    fingerprint: str
    cache: Cache
    participant: str
    used: list[Path]
    """Gains each cache entry that is read."""

    def transcripts(self, spans_ns: Sequence[SpanNs]) -> dict[SpanNs, Transcript]:
        """With words in session time."""
        if not spans_ns:
            return {}

        def make(folder: Path) -> None:
            rate_hz = self.track.stream.rate_hz
            clips = (as_sound(self.track.samples(*span_ns), rate_hz) for span_ns in spans_ns)
            heard = list(self.transcriber.build().transcribe(clips))
            if len(heard) != len(spans_ns):
                raise ValueError(
                    f"{self.transcriber.name} gave {len(heard)} transcripts "
                    f"for {len(spans_ns)} clips"
                )
            write_json(folder / "heard.json", [(t.text, t.words, t.doubtful) for t in heard])

        key = digest(self.fingerprint, self.track.stream.checksum, repr(self.track.fit), spans_ns)
        folder = self.cache.entry("transcribe", key, make, self.participant)
        self.used.append(folder)
        return {
            span_ns: Transcript(
                text, tuple(_shifted(Word(*w), span_ns[0]) for w in words), doubtful
            )
            for span_ns, (text, words, doubtful) in zip(
                spans_ns, read_json(folder / "heard.json"), strict=True
            )
        }


def _shifted(word: Word, by_ns: int) -> Word:
    return word._replace(start_ns=by_ns + word.start_ns, end_ns=by_ns + word.end_ns)
