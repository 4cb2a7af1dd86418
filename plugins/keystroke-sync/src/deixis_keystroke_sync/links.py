"""Ties a clock to one that is already synchronised, by sound or marks that both of them have."""

from functools import cache

import numpy as np

from deixis.contracts.synchronizer import REFERENCE
from deixis.sessions import HOST, AudioStream, Session, Stream
from deixis.study import UNKNOWN_NS, Timeline, Track
from deixis_keystroke_sync import shared_marks, shared_sound
from deixis_keystroke_sync.alignment import align
from deixis_keystroke_sync.correlation import echo_s
from deixis_keystroke_sync.estimates import Estimates, fit_marks, fit_sound
from deixis_keystroke_sync.events import shareable_marks
from deixis_keystroke_sync.lines import Line
from deixis_keystroke_sync.soundtracks import Soundtrack, soundtracks

ECHO_WINDOWS = 32


class Links:
    """Each stream's sound is read once, and each pair of recordings compared once."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._soundtracks = cache(lambda stream: soundtracks(stream, shared_sound.SHORTEST_S))
        self._aligned = cache(align)
        self._failed: set[tuple[Soundtrack, Soundtrack]] = set()
        self.doubts: dict[tuple[str, str], str] = {}
        """By a clock and one that it might be tied to: the offsets at which their sound fits."""

    def by_sound(self, timeline: Timeline, clock: str, segment: int) -> list[Line]:
        """From the pair of streams that has the most sound in common."""
        found = (
            self._heard(stream, segment, track)
            for stream in self.session.of_kind("audio")
            if stream.clock == clock
            for track in timeline.of_kind("audio")
        )
        return max(found, key=lambda each: each[0], default=(0, []))[1]

    def by_marks(self, timeline: Timeline, streams: list[Stream], segment: int) -> list[Line]:
        """From the pair of streams that has the most marks in common."""
        found = (
            _marked(stream, segment, track)
            for track in timeline.of_kind("events")
            for stream in streams
            if stream.kind == "events"
            # A table that a corrected one has replaced may hold wrong times.
            and not (_is_typed(stream) and stream in self.session.superseded)
        )
        return max(found, key=lambda each: each[0], default=(0, []))[1]

    def _heard(
        self, stream: AudioStream, segment: int, track: Track[AudioStream]
    ) -> tuple[int, list[Line]]:
        pairs: list[tuple[Soundtrack, Soundtrack]] = [
            (own, other)
            for own in self._soundtracks(stream)
            for other in self._soundtracks(track.stream)
            if own.segment == segment and track.times_ns[other.items.start] != UNKNOWN_NS
        ]
        # Along a chain the sound's travel times cancel, but for those to its two ends.
        travel_s = 0 if track.fit.method == "sound" else shared_sound.TRAVEL_S
        count, lines = 0, []
        for own, other in pairs:
            if (other, own) in self._failed:
                continue  # from the other side, what spoke against a match may be missed
            matches, rivals = self._aligned(own, other)
            if not matches:
                self._failed.add((own, other))
            if rivals:
                self.doubts[stream.clock, track.stream.clock] = _doubt(own, other, rivals)
            for match in matches:
                heard = Estimates(
                    own.times_ns(match.own_s, stream.times_ns),
                    other.times_ns(match.other_s, track.times_ns),
                )
                best = np.argsort(match.heights)[-ECHO_WINDOWS:]
                off_s = echo_s(own.waveform, other.waveform, match.own_s[best], match.other_s[best])
                error_ns = (travel_s + off_s) * 1e9 + _error_ns(track)
                lines += [line.worse_by(error_ns) for line in fit_sound(heard)]
                count += len(heard)
        return count, sorted(lines, key=lambda line: line.piece.start_ns)


def _doubt(own: Soundtrack, other: Soundtrack, rivals: tuple[shared_sound.Match, ...]) -> str:
    def begun_s(track: Soundtrack) -> float:
        return int(track.stream.times_ns[track.items.start] - track.stream.times_ns[0]) / 1e9

    lags_s = [each.lag_at(0) + begun_s(other) - begun_s(own) for each in rivals]
    starts = [f"{abs(lag_s):.1f} s {'before' if lag_s < 0 else 'after'}" for lag_s in lags_s]
    return f"{own.stream.name} may have begun {' or '.join(starts)} {other.stream.name}"


def _marked(stream: Stream, segment: int, track: Track[Stream]) -> tuple[int, list[Line]]:
    placed, segments = set(track.order.tolist()), stream.segments
    known = sorted(
        (int(track.times_ns[i]), name) for i, name in shareable_marks(track.stream) if i in placed
    )
    own = [
        (int(stream.times_ns[i]), n) for i, n in shareable_marks(stream) if segments[i] == segment
    ]
    typed = _is_typed(stream) or _is_typed(track.stream)
    stretches = shared_marks.match(own, known)
    return sum(map(len, stretches)), [
        line.worse_by(_error_ns(track))
        for pairs in stretches
        for line in fit_marks(
            Estimates(*np.array([(own[i][0], known[j][0]) for i, j in pairs]).T), typed
        )
    ]


def _is_typed(stream: Stream) -> bool:
    """Whether the `marks` importer made it. The recorder's marks are on the host's clock."""
    return stream.short_name in ("marks", "claps") and stream.clock != HOST


def _error_ns(track: Track[Stream]) -> int:
    """What a clock inherits from the one that it is tied to."""
    return 0 if track.fit.method == REFERENCE else max(p.error_ns for p in track.fit.pieces)
