"""A session with its clocks synchronised: every stream's items in session time."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from deixis.kit.errors import InputError, suggest
from deixis.samples.people import Person
from deixis.sessions.audio import AudioStream, audio_gaps
from deixis.sessions.clocks import ClockFit, Times
from deixis.sessions.frames import FrameStream
from deixis.sessions.reader import Session
from deixis.sessions.streams import SkeletonStream, Stream
from deixis.study.clock_pieces import UNPLACED, place
from deixis.study.label_types import Moment

S_co = TypeVar("S_co", bound=Stream, covariant=True)
Indices = NDArray[np.intp]

UNKNOWN_NS = np.iinfo(np.int64).min
"""The session time of an item whose clock isn't synchronised."""
FRAME_REACH_NS = 250_000_000
"""A frame further than this from a moment doesn't show that moment."""


class Track(Generic[S_co]):
    """One stream in session time. An index is the stream's own: `track.stream[index].data`.

    Items that no evidence places, such as all those of an unsynchronised clock, are never found.
    """

    def __init__(self, stream: S_co, fit: ClockFit) -> None:
        self.stream, self.name, self.fit = stream, stream.name, fit

    @cached_property
    def times_ns(self) -> Times:
        """Each item's session time, in the stream's order; `UNKNOWN_NS` if it isn't placed."""
        times_ns = np.full(len(self.stream), UNKNOWN_NS)
        for index, piece in enumerate(self.fit.pieces):
            own = self._pieces == index
            times_ns[own] = piece.to_session(self.stream.times_ns[own])
        return times_ns

    @cached_property
    def order(self) -> Indices:
        """The indices of the placed items, in order of session time."""
        order = np.argsort(self.times_ns, kind="stable")
        return order[np.count_nonzero(self._pieces == UNPLACED) :]

    def __bool__(self) -> bool:
        """Whether any item is placed."""
        return bool(self.fit.pieces and len(self.order))

    def nearest(self, time_ns: int, within_ns: int | None = FRAME_REACH_NS) -> int | None:
        """The index of the item nearest to a session time, the earlier of two as near."""
        after = int(self._sorted_ns.searchsorted(time_ns))
        around = range(max(after - 1, 0), min(after + 1, len(self.order)))
        misses = [(abs(int(self._sorted_ns[at]) - time_ns), at) for at in around]
        if not misses or (within_ns is not None and min(misses)[0] > within_ns):
            return None
        return int(self.order[min(misses)[1]])

    def between(self, start_ns: int, end_ns: int) -> Indices:
        """The indices of the items with `start_ns <= session time < end_ns`, in order of time."""
        start, end = self._sorted_ns.searchsorted([start_ns, end_ns])
        return self.order[start:end]

    def moment(self, index: int) -> Moment:
        """The raw time of an item, as a label stores it."""
        return Moment(self.name, int(self.stream.times_ns[index]), int(self._laps[index]))

    def to_raw(self, time_ns: int) -> Moment:
        """Any session time as a raw time of this stream."""
        if (index := self.nearest(time_ns, None)) is None:
            raise InputError(f"{self.name} has no synchronised items. See sync.json.")
        piece = self.fit.pieces[self._pieces[index]]
        return Moment(self.name, piece.to_raw(int(time_ns)), int(self._laps[index]))

    def to_session(self, moment: Moment) -> int | None:
        """The session time of any raw time of this stream; None if it isn't synchronised."""
        start, end = self._laps.searchsorted([moment.lap, moment.lap + 1])
        if start == end:
            return None
        raw_ns = self.stream.times_ns
        after = start + raw_ns[start:end].searchsorted(moment.time_ns)
        around = range(max(after - 1, start), min(after + 1, end))
        piece = self._pieces[min(around, key=lambda index: abs(raw_ns[index] - moment.time_ns))]
        if piece == UNPLACED:
            return None
        return int(self.fit.pieces[piece].to_session(np.array([moment.time_ns]))[0])

    def samples(self: "Track[AudioStream]", start_ns: int, end_ns: int) -> NDArray[np.int16]:
        """An audio track's (frames, channels) between two session times, silent in the gaps."""
        stream, frames_per_ns = self.stream, self.stream.rate_hz / 1e9
        length = max(0, round((end_ns - start_ns) * frames_per_ns))
        span = np.zeros((length, stream.channels), np.int16)
        first, end = self._sorted_ns.searchsorted([start_ns, end_ns], "right")
        indices = self.order[max(first - 1, 0) : end]
        offsets, sizes = stream.rows["offset"][indices], stream.rows["size"][indices]
        breaks = audio_gaps(self.times_ns[indices], sizes, stream.rate_hz) | (np.diff(indices) != 1)
        for run in np.split(np.arange(len(indices)), np.flatnonzero(breaks) + 1):
            if len(run):
                at = round((int(self.times_ns[indices[run[0]]]) - start_ns) * frames_per_ns)
                low, high = max(at, 0), min(at + int(sizes[run].sum()), length)
                if low < high:
                    shift = int(offsets[run[0]]) - at
                    span[low:high] = stream.samples(low + shift, high + shift)
        return span

    @cached_property
    def _pieces(self) -> NDArray[np.int32]:
        return place(self.stream, self.fit.pieces)

    @cached_property
    def _sorted_ns(self) -> Times:
        return self.times_ns[self.order]

    @cached_property
    def _laps(self) -> Times:
        raw_ns = self.stream.times_ns
        return np.cumsum(np.diff(raw_ns, prepend=raw_ns[:1]) < 0)


class Timeline:
    """`timeline["exo.color"]` is that stream's `Track`. Nothing is read before it is asked for."""

    def __init__(
        self,
        session: Session,
        clocks: Mapping[str, ClockFit],
        people: Mapping[str, Mapping[int, Sequence[Person]]] | None = None,
    ) -> None:
        self.session, self.clocks = session, clocks
        self.people = people or {}
        """Whom a tracker found, by video stream and frame index."""
        self.tracks: dict[str, Track[Any]] = {
            name: Track(stream, clocks.get(stream.clock, ClockFit()))
            for name, stream in session.streams.items()
        }

    def __getitem__(self, stream: str) -> Track[Any]:
        if stream not in self.tracks:
            raise InputError(
                f'{self.session.path} has no stream "{stream}". {suggest(stream, self.tracks)}'
            )
        return self.tracks[stream]

    @overload
    def of_kind(
        self, kind: Literal["video", "depth", "infrared"], device: str | None = None
    ) -> list[Track[FrameStream]]: ...
    @overload
    def of_kind(
        self, kind: Literal["audio"], device: str | None = None
    ) -> list[Track[AudioStream]]: ...
    @overload
    def of_kind(
        self, kind: Literal["skeleton"], device: str | None = None
    ) -> list[Track[SkeletonStream]]: ...
    @overload
    def of_kind(self, kind: str, device: str | None = None) -> Sequence[Track[Stream]]: ...
    def of_kind(self, kind: str, device: str | None = None) -> Sequence[Track[Stream]]:
        """The tracks of this kind that have synchronised items, in the session's order."""
        tracks = (self.tracks[stream.name] for stream in self.session.of_kind(kind, device))
        return [track for track in tracks if track]

    @cached_property
    def bounds_ns(self) -> tuple[int, int]:
        """The session times at which the first item starts and the last one ends."""
        starts_ns, ends_ns = [], []
        for track in filter(None, self.tracks.values()):
            first, last = track.order[[0, -1]]
            starts_ns.append(int(track.times_ns[first]))
            ends_ns.append(int(track.times_ns[last]))
            if isinstance(stream := track.stream, AudioStream):
                ends_ns[-1] += round(int(stream.rows["size"][last]) * 1e9 / stream.rate_hz)
        return min(starts_ns, default=0), max(ends_ns, default=0)

    @cached_property
    def starts_ns(self) -> dict[str, int]:
        """The session time at which each device's recording begins. Those with video are first,
        then those with sound."""
        media = [*self.of_kind("video"), *self.of_kind("audio")]
        starts_ns = {}
        for track in filter(None, (*media, *self.tracks.values())):
            device, first = track.stream.device, track.moment(int(track.order[0]))
            # An imported file's own time 0, from which other tools count.
            raw_ns = self.session.devices[device].details.get("start_ns", first.time_ns)
            start_ns = track.to_session(Moment(track.name, raw_ns, first.lap))
            if device not in starts_ns and start_ns is not None:
                starts_ns[device] = start_ns
        return starts_ns

    def anchor(self, time_ns: int, stream: str | None = None) -> Moment:
        """A session time as a label stores it: in the raw time of the stream that the person
        went by, which is by default the first video, else the first audio."""
        if stream is not None:
            return self[stream].to_raw(time_ns)
        kinds = ("video", "audio", *(each.kind for each in self.session.streams.values()))
        for kind in kinds:
            if tracks := self.of_kind(kind):
                return tracks[0].to_raw(time_ns)
        raise InputError(f"{self.session.path} has no synchronised stream. See sync.json.")

    def time_of(self, moment: Moment) -> int | None:
        """The session time of a label's moment; None if its stream is gone or unsynchronised."""
        return self[moment.stream].to_session(moment) if moment.stream in self.tracks else None
