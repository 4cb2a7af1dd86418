"""Turns utterances into interactions."""

from collections.abc import Iterator
from itertools import pairwise

from deixis.contracts.segmenter import Segmenter, Span
from deixis.cues import SessionCues
from deixis.study import Timeline, audio_track
from deixis_speech import SpeechOptions
from deixis_speech.listening import listen

__all__ = ["SpeechSegmenter"]

LONG_NS = 30 * 10**9
"""More speech than this without a pause is hardly one referring expression."""


class SpeechSegmenter(Segmenter):
    def __init__(self, options: SpeechOptions) -> None:
        self.options = options

    def segment(self, timeline: Timeline) -> Iterator[Span]:
        session = timeline.session
        if not any(map(len, session.of_kind("audio") or session.streams.values())):
            return  # the recorder was killed as it began
        heard = sorted(listen(audio_track(timeline, self.options.audio), self.options))
        first_ns, last_ns = timeline.bounds_ns
        # Where margins would overlap, neighbours meet halfway.
        halfway_ns = ((one.end_ns + other.start_ns) // 2 for one, other in pairwise(heard))
        room_ns = pairwise([first_ns, *halfway_ns, last_ns])
        margin_ns, cues = round(self.options.margin_s * 1e9), SessionCues(timeline)

        for speech, (earliest_ns, latest_ns) in zip(heard, room_ns, strict=False):
            start_ns = max(speech.start_ns - margin_ns, earliest_ns)
            end_ns = min(speech.end_ns + margin_ns, latest_ns)
            flags = ["long_speech"] if speech.end_ns - speech.start_ns > LONG_NS else []
            if (moment_ns := cues.canonical_moment(start_ns, end_ns)) is None:
                moment_ns = (speech.start_ns + speech.end_ns) // 2
                flags.append("no_gesture")
            yield Span(start_ns, end_ns, (moment_ns,), tuple(flags), speech.raw_start_ns)
