"""Plays a recorded session as if its sensors were delivering now."""

import heapq
import time
from collections.abc import Collection, Iterator
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from deixis.contracts.synchronizer import Synchronizer
from deixis.live.feed import Feed, FeedItem
from deixis.sessions.frames import FrameStream
from deixis.sessions.items import StreamInfo, host_ns
from deixis.sessions.reader import Session
from deixis.study.timeline import Timeline, Track

KINDS = ("video", "depth", "audio", "text", "skeleton", "gaze", "transforms")


def replay(
    path: Path, synchronizer: Synchronizer, realtime: bool = True, also: Collection[str] = ()
) -> Feed:
    """Of the streams that are of none of `KINDS`, only those named in `also` are played."""
    session = Session(path)
    timeline = Timeline(session, synchronizer.synchronize(session))
    tracks = [track for kind in KINDS for track in timeline.of_kind(kind)]
    tracks += [t for n, t in timeline.tracks.items() if n in also and t and t not in tracks]
    streams = {
        s.name: StreamInfo(s.name, s.kind, rate_hz=s.rate_hz, details=s.details)
        for s in (track.stream for track in tracks)
    }

    def items() -> Iterator[FeedItem]:
        shift_ns = host_ns() - timeline.bounds_ns[0]
        for due_ns, item in heapq.merge(*map(_deliveries, tracks), key=itemgetter(0)):
            if realtime:
                time.sleep(max(due_ns + shift_ns - host_ns(), 0) / 1e9)
            yield item._replace(time_ns=item.time_ns + shift_ns)

    return Feed(streams, items(), realtime)


def _deliveries(track: Track[Any]) -> Iterator[tuple[int, FeedItem]]:
    """Each item with the time at which it was whole. No frame is decoded here."""
    stream = track.stream
    if isinstance(stream, FrameStream):
        data: Iterator[Any] = (partial(_frame, stream, int(index)) for index in track.order)
    else:
        data = (item.data for item in stream.items(track.order))
    times_ns, stamps_ns = (each[track.order].tolist() for each in (track.times_ns, stream.times_ns))
    for time_ns, datum, stamp_ns in zip(times_ns, data, stamps_ns, strict=True):
        length_ns = round(len(datum) * 1e9 / stream.rate_hz) if stream.kind == "audio" else 0
        yield time_ns + length_ns, FeedItem(track.name, time_ns, datum, stamp_ns)


def _frame(stream: FrameStream, index: int) -> Any:
    return stream[index].data
