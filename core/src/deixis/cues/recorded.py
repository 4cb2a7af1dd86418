"""Cues, canonical moments and 3D points from a recorded session. Times are session times."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis.cues.gaze import fixations
from deixis.cues.matching import with_gaze_of
from deixis.cues.observations import Observations, TrackedFrame
from deixis.cues.seen import Seen
from deixis.cues.speaker import PRESENCE_NS, speaker_track
from deixis.geometry import Camera, Layout, Point, point_in_box
from deixis.kit.errors import InputError
from deixis.kit.progress import warn
from deixis.samples import Box
from deixis.sessions.frames import FrameStream
from deixis.sessions.items import Body
from deixis.sessions.reader import Session
from deixis.sessions.streams import Stream
from deixis.study.timeline import FRAME_REACH_NS, Timeline, Track

AROUND_NS = 500_000_000
CENSUS_EVERY_NS = 500_000_000


@dataclass(frozen=True)
class DepthFrame:
    """The depth that goes with a frame of `view`. It stays in its session until it is needed."""

    session: Path
    view: str
    stream: str
    index: int

    def point_mm(self, box_px: Box) -> Point | None:
        """What lies in a box, in the frame of the view's camera; None if depth doesn't tell."""
        read = _read(self)
        return point_in_box(box_px, *read) if read else None


@lru_cache(4)
def _read(frame: DepthFrame) -> tuple[NDArray[Any], Camera, Camera | None] | None:
    """Remembered, as a model asks about several boxes of one frame."""
    streams = Session(frame.session).streams
    video, depth = streams[frame.view], streams[frame.stream]
    assert isinstance(video, FrameStream)
    assert isinstance(depth, FrameStream)
    try:
        return (depth[frame.index].data, video.camera, depth.camera) if video.camera else None
    except InputError as damage:
        warn(str(damage))
        return None


class SessionCues:
    """A view gets the cues of its own device: its skeleton or its tracked frames, and its gaze."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    def at(self, view: str, index: int, *, other_views: bool = False) -> Seen:
        """The cues in one frame of a video stream, such as `exo.color`.

        With `other_views`, a view without gaze gets that of glasses, if the object that they look
        at is found in it. That takes decoding a frame of each.
        """
        video: Track[FrameStream] = self._timeline[view]
        time_ns = int(video.times_ns[index])
        observed = self._observed(video, time_ns - AROUND_NS, time_ns + AROUND_NS, time_ns)
        seen = observed.at(time_ns)
        for scene in self._worn() if other_views and observed.gazes is None else ():
            nearest = scene.nearest(time_ns)
            if nearest is not None and (gaze_px := self.at(scene.name, nearest).cues.gaze_px):
                images = video.stream[index].data, scene.stream[nearest].data
                return with_gaze_of(seen, *images, gaze_px)
        return seen

    def depth_at(self, view: str, index: int) -> DepthFrame | None:
        """None unless the view's device took depth at that moment, and both are calibrated."""
        video: Track[FrameStream] = self._timeline[view]
        depth = self._depth(video)
        if depth is None or (nearest := depth.nearest(int(video.times_ns[index]))) is None:
            return None
        return DepthFrame(self._timeline.session.path, view, depth.name, nearest)

    def canonical_moment(self, start_ns: int, end_ns: int) -> int | None:
        """The apex of the gesture in this span; without one, the middle of its longest fixation."""
        apex_ns = self.apex_ns(start_ns, end_ns)
        return self.fixation_ns(start_ns, end_ns) if apex_ns is None else apex_ns

    def apex_ns(self, start_ns: int, end_ns: int) -> int | None:
        """By a skeleton, or else by the first view in whose tracked frames someone points."""
        skeletons, tracked = self._timeline.of_kind("skeleton"), self._timeline.people
        observed = (
            *(Observations((0, 0), bodies=_speaker(each, start_ns, end_ns)) for each in skeletons),
            *(self._observed(self._timeline[view], start_ns, end_ns) for view in tracked),
        )
        return next((ns for each in observed if (ns := each.apex_ns()) is not None), None)

    def fixation_ns(self, start_ns: int, end_ns: int) -> int | None:
        for scene in self._worn():
            gazes = self._observed(scene, start_ns, end_ns).gazes or ()
            if rests := fixations(gazes, scene.stream.size_px):
                longest = max(rests, key=lambda rest: rest.end_ns - rest.start_ns)
                return (longest.start_ns + longest.end_ns) // 2
        return None

    def _observed(
        self, video: Track[FrameStream], start_ns: int, end_ns: int, at_ns: int | None = None
    ) -> Observations:
        """With `at_ns`, only the bodies that a frame of that time can show."""
        timeline, depth = self._timeline, self._depth(video)
        bodies = gazes = None
        for stream in timeline.session.of_kind("gaze", video.stream.device)[:1]:
            gazes = _timed(timeline[stream.name], start_ns, end_ns)
        for stream in timeline.session.of_kind("skeleton", video.stream.device)[:1]:
            speaker = _speaker(timeline[stream.name], start_ns, end_ns)
            bodies = [b for b in speaker if at_ns is None or abs(b[0] - at_ns) <= FRAME_REACH_NS]
        people = timeline.people.get(video.name, {})
        tracked = [
            TrackedFrame(time_ns, people[index], partial(_depth_mm, depth, time_ns))
            for index in video.between(start_ns, end_ns).tolist()
            if index in people
            for time_ns in [int(video.times_ns[index])]
        ]
        cameras = video.stream.camera, depth.stream.camera if depth else None
        return Observations(video.stream.size_px, *cameras, bodies, tracked, gazes)

    def _depth(self, video: Track[FrameStream]) -> Track[FrameStream] | None:
        depths = self._timeline.of_kind("depth", video.stream.device)
        return next((each for each in depths if video.stream.camera and each.stream.camera), None)

    def _worn(self) -> list[Track[FrameStream]]:
        """The scene videos of glasses."""
        devices = (gaze.stream.device for gaze in self._timeline.of_kind("gaze"))
        return [scene for device in devices for scene in self._timeline.of_kind("video", device)]


def _speaker(skeletons: Track[Stream], start_ns: int, end_ns: int) -> list[tuple[int, Body]]:
    def census() -> Iterator[tuple[Body, ...]]:
        near = skeletons.between(start_ns - PRESENCE_NS // 2, end_ns + PRESENCE_NS // 2)
        _, firsts = np.unique(skeletons.times_ns[near] // CENSUS_EVERY_NS, return_index=True)
        yield from (item.data for item in skeletons.stream.items(near[firsts]))

    layout = Layout.of(skeletons.stream.details)
    return speaker_track(_timed(skeletons, start_ns, end_ns), census(), layout)


def _timed(track: Track[Stream], start_ns: int, end_ns: int) -> list[tuple[int, Any]]:
    indices = track.between(start_ns, end_ns)
    data = (item.data for item in track.stream.items(indices))
    return list(zip(track.times_ns[indices].tolist(), data, strict=True))


def _depth_mm(depth: Track[FrameStream] | None, time_ns: int) -> NDArray[Any] | None:
    if depth is None or (index := depth.nearest(time_ns)) is None:
        return None
    try:
        return np.asarray(depth.stream[index].data)
    except InputError as damage:
        warn(str(damage))
        return None
