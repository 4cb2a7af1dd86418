"""Turns utterances into interactions."""

from collections.abc import Iterator
from itertools import pairwise, starmap

import numpy as np

from deixis.contracts.segmenter import Segmenter, Span
from deixis.cues import SessionCues
from deixis.study import Timeline, audio_track
from deixis_speech import SpeechOptions
from deixis_speech.listening import Heard, listen

__all__ = ["SpeechSegmenter"]

LONG_NS = 30 * 10**9
"""More speech than this without a pause is hardly one referring expression."""
DISTANT_DB = 12
"""Speech this much softer than the session's louder utterances may be someone else's."""


class SpeechSegmenter(Segmenter):
    def __init__(self, options: SpeechOptions) -> None:
        self.options = options

    def segment(self, timeline: Timeline) -> Iterator[Span]:
        session = timeline.session
        if not any(map(len, session.of_kind("audio") or session.streams.values())):
            return  # the recorder was killed as it began
        heard = sorted(listen(audio_track(timeline, self.options.audio), self.options))
        first_ns, last_ns = timeline.bounds_ns
        room_ns = pairwise([first_ns, *starmap(_border_ns, pairwise(heard)), last_ns])
        loud_db = np.quantile([speech.level_db for speech in heard] or [0], 0.75)
        margin_ns, cues = round(self.options.margin_s * 1e9), SessionCues(timeline)

        for speech, (earliest_ns, latest_ns) in zip(heard, room_ns, strict=False):
            start_ns = max(speech.start_ns - margin_ns, earliest_ns)
            end_ns = min(speech.end_ns + margin_ns, latest_ns)
            flags = ["long_speech"] if speech.end_ns - speech.start_ns > LONG_NS else []
            if speech.is_murmur or speech.level_db < loud_db - DISTANT_DB:
                flags.append("background_speech")
            if (moment_ns := cues.canonical_moment(start_ns, end_ns)) is None:
                moment_ns = (speech.start_ns + speech.end_ns) // 2
                flags.append("no_gesture")
            yield Span(start_ns, end_ns, (moment_ns,), tuple(flags), speech.raw_start_ns)


def _border_ns(earlier: Heard, later: Heard) -> int:
    """Where two neighbours meet if their margins overlap. A murmur yields to a speaker."""
    if earlier.is_murmur == later.is_murmur:
        return (earlier.end_ns + later.start_ns) // 2
    return earlier.end_ns if earlier.is_murmur else later.start_ns
