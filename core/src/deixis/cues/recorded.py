"""Cues, canonical moments and 3D points from a recorded session. Times are session times."""

from functools import cached_property
from typing import Any

from deixis.cues.gaze import fixations
from deixis.cues.pointing import apex_ns
from deixis.cues.seen import Seen, from_body, from_gaze
from deixis.cues.speaker import Speaker
from deixis.geometry import Camera, Point, point_in_box
from deixis.samples import Box
from deixis.sessions.frames import FrameStream
from deixis.sessions.items import Body
from deixis.sessions.streams import Stream
from deixis.study.timeline import Timeline, Track

GAZE_AROUND_NS = 500_000_000
CENSUS_EVERY_NS = 500_000_000


class SessionCues:
    """A view gets the cues of its own device: joints for an exo camera, gaze for glasses.

    Keep one for as long as you work on a session, as it learns once who the speaker is.
    """

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    def at(self, view: str, index: int) -> Seen:
        """The cues in one frame of a video stream, such as `exo.color`."""
        video: Track[FrameStream] = self._timeline[view]
        time_ns, session = int(video.times_ns[index]), self._timeline.session
        for stream in session.of_kind("gaze", video.stream.device):
            around = time_ns - GAZE_AROUND_NS, time_ns + GAZE_AROUND_NS
            gazes = _timed(self._timeline[stream.name], *around)
            return from_gaze(gazes, time_ns, video.stream.size_px)
        for stream in session.of_kind("skeleton", video.stream.device):
            nearest = self._timeline[stream.name].nearest(time_ns)
            bodies = () if nearest is None else stream[nearest].data
            return from_body(self._speaker(stream.name, bodies), _camera(video.stream))
        return Seen()

    def point_mm(self, view: str, index: int, box_px: Box) -> Point | None:
        """What lies in a frame's box, in its camera's frame; None if depth doesn't tell."""
        video: Track[FrameStream] = self._timeline[view]
        camera = _camera(video.stream)
        for depth in self._timeline.of_kind("depth", video.stream.device):
            nearest = depth.nearest(int(video.times_ns[index]))
            if camera and nearest is not None and (depth_camera := _camera(depth.stream)):
                return point_in_box(box_px, depth.stream[nearest].data, camera, depth_camera)
        return None

    def canonical_moment(self, start_ns: int, end_ns: int) -> int | None:
        """The apex of the gesture in this span; without one, the middle of its longest fixation."""
        for track in self._timeline.of_kind("skeleton"):
            timed = _timed(track, start_ns, end_ns)
            speaker = ((time_ns, self._speaker(track.name, bodies)) for time_ns, bodies in timed)
            if (apex := apex_ns((ns, body) for ns, body in speaker if body)) is not None:
                return apex
        for gaze in self._timeline.of_kind("gaze"):
            for scene in self._timeline.of_kind("video", gaze.stream.device):
                if rests := fixations(_timed(gaze, start_ns, end_ns), scene.stream.size_px):
                    longest = max(rests, key=lambda rest: rest.end_ns - rest.start_ns)
                    return (longest.start_ns + longest.end_ns) // 2
        return None

    def _speaker(self, stream: str, bodies: tuple[Body, ...]) -> Body | None:
        return self._speakers[stream].among(bodies) if bodies[1:] else next(iter(bodies), None)

    @cached_property
    def _speakers(self) -> dict[str, Speaker]:
        speakers = {}
        for track in self._timeline.of_kind("skeleton"):
            speakers[track.name] = speaker = Speaker()
            ticks = track.times_ns[track.order] // CENSUS_EVERY_NS
            for item in track.stream.items(track.order[1:][ticks[1:] > ticks[:-1]]):
                speaker.notice(item.data)
        return speakers


def _timed(track: Track[Stream], start_ns: int, end_ns: int) -> list[tuple[int, Any]]:
    indices = track.between(start_ns, end_ns)
    data = (item.data for item in track.stream.items(indices))
    return list(zip(track.times_ns[indices].tolist(), data, strict=True))


def _camera(stream: FrameStream) -> Camera | None:
    stored = stream.details.get("camera")
    return Camera.from_json(stored).resized(*stream.size_px) if stored else None
