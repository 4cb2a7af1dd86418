"""Flags what the recording lacks for an interaction, and where its clocks can't be trusted."""

from collections.abc import Iterator
from itertools import pairwise
from math import inf

import numpy as np

from deixis.sessions.clocks import ClockFit
from deixis.sessions.streams import Stream
from deixis.study.clocks import STEP_NS
from deixis.study.interactions import Interaction
from deixis.study.timeline import Timeline, Track

DOUBTFUL_ERROR_NS = 50_000_000


class RecordingFlags:
    def __init__(self, timeline: Timeline) -> None:
        self._views = [timeline[stream.name] for stream in timeline.session.of_kind("video")]
        seen_or_heard = (*timeline.of_kind("video"), *timeline.of_kind("audio"))
        self._spans_ns = [
            *(span for fit in timeline.clocks.values() for span in _rough(fit)),
            *(span for track in seen_or_heard for span in _repeated(track)),
        ]

    def of(self, interaction: Interaction) -> Iterator[str]:
        start_ns, end_ns = interaction.start_ns, interaction.end_ns
        if not interaction.canonical_ns:
            yield "no_canonical"
        filmed = [view for view in self._views if len(view.between(start_ns, end_ns))]
        if not filmed:
            yield "no_frames"
        elif any(
            view not in filmed or None in map(view.nearest, interaction.canonical_ns)
            for view in self._views
            if view.stream.required
        ):
            yield "missing_view"
        if any(low_ns <= end_ns and start_ns <= high_ns for low_ns, high_ns in self._spans_ns):
            yield "doubtful_sync"


def _rough(fit: ClockFit) -> Iterator[tuple[float, float]]:
    """The spans of session time in which a clock stepped, or is known only roughly."""
    for earlier, later in pairwise(fit.pieces):
        if earlier.segment == later.segment and abs(later.step_from(earlier)) > STEP_NS:
            yield earlier.end_ns, later.start_ns
    for index, piece in enumerate(fit.pieces):
        if piece.error_ns > DOUBTFUL_ERROR_NS:
            is_last = index + 1 == len(fit.pieces)
            yield piece.start_ns if index else -inf, inf if is_last else piece.end_ns


def _repeated(track: Track[Stream]) -> Iterator[tuple[float, float]]:
    """The spans that a track passes twice, after a step back which too little evidence shows."""
    times_ns = track.times_ns[np.sort(track.order)]
    behind = np.flatnonzero(np.maximum.accumulate(times_ns) - times_ns > DOUBTFUL_ERROR_NS)
    for run in np.split(behind, np.flatnonzero(np.diff(behind) > 1) + 1):
        if len(run):
            yield int(times_ns[run].min()), int(times_ns[run].max()) + DOUBTFUL_ERROR_NS
