"""Cues, canonical moments and 3D points from a recorded session. Times are session times."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from deixis.cues.gaze import fixations
from deixis.cues.pointing import apex_ns
from deixis.cues.seen import Seen, from_body, from_gaze
from deixis.cues.speaker import PRESENCE_NS, body_at, speaker_track
from deixis.geometry import Camera, Point, point_in_box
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
        streams = Session(self.session).streams
        video, depth = streams[self.view], streams[self.stream]
        assert isinstance(video, FrameStream)
        assert isinstance(depth, FrameStream)
        try:
            camera, depth_camera, depth_mm = _camera(video), _camera(depth), depth[self.index].data
        except InputError as damage:
            warn(str(damage))
            return None
        return point_in_box(box_px, depth_mm, camera, depth_camera) if camera else None


class SessionCues:
    """A view gets the cues of its own device: joints for an exo camera, gaze for glasses."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    def at(self, view: str, index: int) -> Seen:
        """The cues in one frame of a video stream, such as `exo.color`."""
        video: Track[FrameStream] = self._timeline[view]
        time_ns, session = int(video.times_ns[index]), self._timeline.session
        around_ns = time_ns - AROUND_NS, time_ns + AROUND_NS
        for stream in session.of_kind("gaze", video.stream.device):
            gazes = _timed(self._timeline[stream.name], *around_ns)
            return from_gaze(gazes, time_ns, video.stream.size_px)
        for stream in session.of_kind("skeleton", video.stream.device):
            speaker = _speaker(self._timeline[stream.name], *around_ns)
            near = (timed for timed in speaker if abs(timed[0] - time_ns) <= FRAME_REACH_NS)
            return from_body(body_at(near, time_ns), _camera(video.stream))
        return Seen()

    def depth_at(self, view: str, index: int) -> DepthFrame | None:
        """None unless the view's device took depth at that moment, and both are calibrated."""
        video: Track[FrameStream] = self._timeline[view]
        for depth in self._timeline.of_kind("depth", video.stream.device):
            nearest = depth.nearest(int(video.times_ns[index]))
            if nearest is not None and all(t.stream.details.get("camera") for t in (video, depth)):
                return DepthFrame(self._timeline.session.path, view, depth.name, nearest)
        return None

    def canonical_moment(self, start_ns: int, end_ns: int) -> int | None:
        """The apex of the gesture in this span; without one, the middle of its longest fixation."""
        for track in self._timeline.of_kind("skeleton"):
            if (apex := apex_ns(_speaker(track, start_ns, end_ns))) is not None:
                return apex
        for gaze in self._timeline.of_kind("gaze"):
            for scene in self._timeline.of_kind("video", gaze.stream.device):
                if rests := fixations(_timed(gaze, start_ns, end_ns), scene.stream.size_px):
                    longest = max(rests, key=lambda rest: rest.end_ns - rest.start_ns)
                    return (longest.start_ns + longest.end_ns) // 2
        return None


def _speaker(skeletons: Track[Stream], start_ns: int, end_ns: int) -> list[tuple[int, Body]]:
    def census() -> Iterator[tuple[Body, ...]]:
        near = skeletons.between(start_ns - PRESENCE_NS // 2, end_ns + PRESENCE_NS // 2)
        _, firsts = np.unique(skeletons.times_ns[near] // CENSUS_EVERY_NS, return_index=True)
        yield from (item.data for item in skeletons.stream.items(near[firsts]))

    return speaker_track(_timed(skeletons, start_ns, end_ns), census())


def _timed(track: Track[Stream], start_ns: int, end_ns: int) -> list[tuple[int, Any]]:
    indices = track.between(start_ns, end_ns)
    data = (item.data for item in track.stream.items(indices))
    return list(zip(track.times_ns[indices].tolist(), data, strict=True))


def _camera(stream: FrameStream) -> Camera | None:
    stored = stream.details.get("camera")
    return Camera.from_json(stored).resized(*stream.size_px) if stored else None
