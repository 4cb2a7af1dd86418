"""The transcribe stage: what was said in each interaction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from deixis.contracts.transcriber import Transcript, Word
from deixis.kit.cache import Cache
from deixis.kit.digests import digest
from deixis.kit.files import read_json, write_json
from deixis.plugins.part import Part
from deixis.sessions.audio import AudioStream
from deixis.study.interactions import Interaction
from deixis.study.timeline import Track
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

    def transcripts(self, interactions: Sequence[Interaction]) -> dict[str, Transcript]:
        """By interaction id, with words in session time."""
        if not interactions:
            return {}
        spans_ns = [(each.start_ns, each.end_ns) for each in interactions]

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
            each.id: Transcript(text, tuple(_shifted(Word(*w), each) for w in words), doubtful)
            for each, (text, words, doubtful) in zip(
                interactions, read_json(folder / "heard.json"), strict=True
            )
        }


def _shifted(word: Word, interaction: Interaction) -> Word:
    start_ns = interaction.start_ns
    return word._replace(start_ns=start_ns + word.start_ns, end_ns=start_ns + word.end_ns)


def with_transcript(interaction: Interaction, heard: Transcript | None) -> Interaction:
    """`heard` is None if there was nothing to listen to."""
    if heard is None:
        return replace(interaction, flags=(*interaction.flags, "no_audio", "no_speech"))
    flags = ["no_speech"] * (not heard.text) + ["doubtful_transcript"] * heard.doubtful
    return replace(interaction, transcript=heard.text, flags=(*interaction.flags, *flags))
