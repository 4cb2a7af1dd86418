"""The transcriber contract as a check."""

from collections.abc import Sequence

import numpy as np

from deixis.contracts.transcriber import Transcriber, Transcript
from deixis.voice.sound import RATE_HZ, SAMPLE_NS, Sound, joined

__all__ = ["check_transcriber"]

SLACK_NS = 500_000_000


def check_transcriber(transcriber: Transcriber, speech: Sound) -> None:
    """`speech` is a second or more of sound in which this transcriber should find words."""
    silence = np.zeros(3 * RATE_HZ, np.float32)
    assert not list(transcriber.transcribe(iter([]))), "no clips must give no transcripts"

    clips = [silence, speech, silence[:0], joined([silence, speech]), silence[:100], silence]
    copies = [clip.copy() for clip in clips]
    transcripts = list(transcriber.transcribe(iter(copies)))
    assert len(transcripts) == len(clips), "every clip must get one transcript, even a silent one"
    assert all(map(np.array_equal, clips, copies)), "clips must be left as they were"
    for index, (clip, transcript) in enumerate(zip(clips, transcripts, strict=True)):
        if index in (1, 3):
            _check_words(transcript, clip)
        else:
            assert not transcript.text, "silence must give no text"
            assert not transcript.words, "silence must give no words"

    shift_ns = transcripts[3].words[0].start_ns - transcripts[1].words[0].start_ns
    assert abs(shift_ns - len(silence) * SAMPLE_NS) <= SLACK_NS, (
        "word times must be nanoseconds from the first sample of their clip"
    )
    again = list(transcriber.transcribe(iter(clips)))
    assert _texts(again) == _texts(transcripts), "the same clips must give the same text"


def _check_words(transcript: Transcript, clip: Sound) -> None:
    assert transcript.text, "speech must give text, in the transcript of its own clip"
    assert transcript.words, "speech must give words"
    starts_ns = [word.start_ns for word in transcript.words]
    assert starts_ns == sorted(starts_ns), "words must be in order of time"
    for word in transcript.words:
        assert all(isinstance(time_ns, int) for time_ns in word[1:3]), "times must be Python ints"
        assert 0 <= word.start_ns <= word.end_ns <= len(clip) * SAMPLE_NS, (
            "a word must lie within its clip, and start before it ends"
        )
        assert 0 <= word.probability <= 1, "a probability must lie between 0 and 1"


def _texts(transcripts: Sequence[Transcript]) -> list[str]:
    return [transcript.text for transcript in transcripts]
