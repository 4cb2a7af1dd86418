"""Cues, canonical moments and 3D points from a recorded session. Times are session times."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis.cues.gaze import fixations
from deixis.cues.matching import with_gaze_of
from deixis.cues.observations import TRACKED_EVERY_NS, Observations, TrackedFrame
from deixis.cues.pointing import apex_ns, in_kinect_layout
from deixis.cues.seen import Seen, body_box_px, with_ray
from deixis.cues.speaker import PRESENCE_NS, speaker_track
from deixis.geometry import Camera, Layout, Point, point_in_box
from deixis.kit.errors import InputError
from deixis.kit.progress import warn
from deixis.samples import Box
from deixis.samples.people import Person
from deixis.sessions.frames import FrameStream
from deixis.sessions.items import Body
from deixis.sessions.reader import Session
from deixis.sessions.streams import Stream
from deixis.study.interactions import Interaction
from deixis.study.timeline import FRAME_REACH_NS, Timeline, Track

__all__ = ["SessionCues"]

AROUND_NS = 500_000_000
CENSUS_EVERY_NS = 500_000_000
SAME_PERSON_IOU = 0.2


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
    """A view gets the cues of its own device: its skeleton or its tracked frames, and its gaze.

    What a person corrected in one of the `interactions` wins over them.
    """

    def __init__(self, timeline: Timeline, interactions: Iterable[Interaction] = ()) -> None:
        self._timeline = timeline
        self._corrected = [(each, cue) for each in interactions for cue in each.cues]

    def at(self, view: str, index: int, *, other_views: bool = False) -> Seen:
        """The cues in one frame of a video stream, such as `exo.color`.

        With `other_views`, a view without gaze gets that of glasses, if the object that they look
        at is found in it. That takes decoding a frame of each.
        """
        video: Track[FrameStream] = self._timeline[view]
        time_ns = int(video.times_ns[index])
        observed = self._observed(video, time_ns - AROUND_NS, time_ns + AROUND_NS, time_ns)
        seen = observed.at(time_ns)
        for _, cue in self._corrected:
            if cue.ray_px and cue.frame == video.moment(index):
                seen = with_ray(seen, None if cue.ray_px == "none" else cue.ray_px)
        if not other_views or observed.gazes is not None:
            return seen
        for scene in self._worn():
            nearest = scene.nearest(time_ns)
            if nearest is None:
                continue
            if gaze_px := self.at(scene.name, nearest).cues.gaze_px:
                image, worn_image = video.stream[index].data, scene.stream[nearest].data
                return with_gaze_of(seen, image, worn_image, gaze_px)
        return seen

    def people_px(self, view: str, index: int) -> list[Box]:
        """Around each who could be the speaker in a frame, from left to right."""
        video: Track[FrameStream] = self._timeline[view]
        time_ns = int(video.times_ns[index])
        if self._timeline.session.of_kind("skeleton", video.stream.device):
            return sorted(self._bodies_px(video, time_ns).values())
        tracked = self._timeline.people.get(view, {})
        near = video.between(time_ns - TRACKED_EVERY_NS, time_ns + TRACKED_EVERY_NS + 1).tolist()
        nearest = min(tracked.keys() & near, key=lambda at: abs(at - index), default=-1)
        return sorted(person.box_px for person in tracked.get(nearest, ()))

    def depth_at(self, view: str, index: int) -> DepthFrame | None:
        """None unless the view's device took depth at that moment, and both are calibrated."""
        video: Track[FrameStream] = self._timeline[view]
        depth = self._depth(video)
        nearest = depth.nearest(int(video.times_ns[index])) if depth else None
        if depth is None or nearest is None:
            return None
        return DepthFrame(self._timeline.session.path, view, depth.name, nearest)

    def canonical_moment(self, start_ns: int, end_ns: int) -> int | None:
        """The apex of the gesture in this span; without one, the middle of its longest fixation."""
        apex_ns = self.apex_ns(start_ns, end_ns)
        return self.fixation_ns(start_ns, end_ns) if apex_ns is None else apex_ns

    def apex_ns(self, start_ns: int, end_ns: int) -> int | None:
        """By a skeleton, or else by the first view in whose tracked frames someone points."""
        for skeletons in self._timeline.of_kind("skeleton"):
            found_ns = apex_ns(speaker_of(skeletons, start_ns, end_ns))
            if found_ns is not None:
                return found_ns
        for view in self._timeline.people:
            found_ns = self._observed(self._timeline[view], start_ns, end_ns).apex_ns()
            if found_ns is not None:
                return found_ns
        return None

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
        picked = None if at_ns is None else self.picked(video, at_ns)
        bodies = gazes = None
        gaze, skeletons = self._of_device("gaze", video), self._of_device("skeleton", video)
        if gaze is not None:
            gazes = _timed(gaze, start_ns, end_ns)
        if skeletons is not None:
            bodies = speaker_of(skeletons, start_ns, end_ns, self.picked_body(video, picked))
            if at_ns is not None:
                bodies = [timed for timed in bodies if abs(timed[0] - at_ns) <= FRAME_REACH_NS]

        depth, people = self._depth(video), self._timeline.people.get(video.name, {})
        tracked = []
        for index in video.between(start_ns, end_ns).tolist():
            if index in people:
                time_ns = int(video.times_ns[index])
                read_depth = partial(_depth_mm, depth, time_ns)
                tracked.append(TrackedFrame(time_ns, among(people[index], picked), read_depth))
        camera, depth_camera = video.stream.camera, depth.stream.camera if depth else None
        return Observations(video.stream.size_px, camera, depth_camera, bodies, tracked, gazes)

    def _of_device(self, kind: str, video: Track[FrameStream]) -> Track[Stream] | None:
        """The first stream of this kind that the video's device has, even if it is empty."""
        streams = self._timeline.session.of_kind(kind, video.stream.device)
        return self._timeline[streams[0].name] if streams else None

    def picked(self, video: Track[FrameStream], at_ns: int) -> tuple[int, Box] | None:
        """When and where a person picked the speaker of the interaction at this time."""
        picks = []
        for interaction, cue in self._corrected:
            if not cue.speaker_px or cue.frame.stream != video.name:
                continue
            picked_ns = video.to_session(cue.frame)
            is_during = interaction.start_ns <= at_ns <= interaction.end_ns
            if picked_ns is not None and (picked_ns == at_ns or is_during):
                picks.append((picked_ns, Box(*cue.speaker_px)))
        return min(picks, key=lambda pick: abs(pick[0] - at_ns), default=None)

    def picked_body(self, video: Track[FrameStream], picked: tuple[int, Box] | None) -> int | None:
        """The id of the body that stood where the speaker was picked."""
        if picked is None:
            return None
        picked_ns, picked_px = picked
        boxes_px = self._bodies_px(video, picked_ns)
        return max(boxes_px, key=lambda body: boxes_px[body].iou(picked_px), default=None)

    def _bodies_px(self, video: Track[FrameStream], time_ns: int) -> dict[int, Box]:
        """By id, the bodies that the device's skeleton stream has in the picture."""
        skeletons = self._of_device("skeleton", video)
        index = skeletons.nearest(time_ns) if skeletons else None
        if skeletons is None or index is None or video.stream.camera is None:
            return {}
        camera = video.stream.camera.resized(*video.stream.size_px)
        layout, boxes_px = Layout.of(skeletons.stream.details), {}
        for body in skeletons.stream[index].data:
            if box_px := body_box_px(in_kinect_layout(body, layout), camera):
                boxes_px[body.id] = box_px
        return boxes_px

    def _depth(self, video: Track[FrameStream]) -> Track[FrameStream] | None:
        depths = self._timeline.of_kind("depth", video.stream.device)
        return next((each for each in depths if video.stream.camera and each.stream.camera), None)

    def _worn(self) -> list[Track[FrameStream]]:
        """The scene videos of glasses."""
        devices = (gaze.stream.device for gaze in self._timeline.of_kind("gaze"))
        return [scene for device in devices for scene in self._timeline.of_kind("video", device)]


def among(people: Sequence[Person], picked: tuple[int, Box] | None) -> Sequence[Person]:
    """Only the one who stands where the speaker was picked, if one was."""
    if picked is None:
        return people
    there = [person for person in people if person.box_px.iou(picked[1]) >= SAME_PERSON_IOU]
    return sorted(there, key=lambda person: person.box_px.iou(picked[1]))[-1:]


def speaker_of(
    skeletons: Track[Stream], start_ns: int, end_ns: int, who: int | None = None
) -> list[tuple[int, Body]]:
    def census() -> Iterator[tuple[Body, ...]]:
        near = skeletons.between(start_ns - PRESENCE_NS // 2, end_ns + PRESENCE_NS // 2)
        _, firsts = np.unique(skeletons.times_ns[near] // CENSUS_EVERY_NS, return_index=True)
        yield from (item.data for item in skeletons.stream.items(near[firsts]))

    layout = Layout.of(skeletons.stream.details)
    during = [
        (time_ns, [body for body in bodies if who in (None, body.id)])
        for time_ns, bodies in _timed(skeletons, start_ns, end_ns)
    ]
    return speaker_track(during, census(), layout)


def _timed(track: Track[Stream], start_ns: int, end_ns: int) -> list[tuple[int, Any]]:
    indices = track.between(start_ns, end_ns)
    data = (item.data for item in track.stream.items(indices))
    return list(zip(track.times_ns[indices].tolist(), data, strict=True))


def _depth_mm(depth: Track[FrameStream] | None, time_ns: int) -> NDArray[Any] | None:
    index = depth.nearest(time_ns) if depth else None
    if depth is None or index is None:
        return None
    try:
        return np.asarray(depth.stream[index].data)
    except InputError as damage:
        warn(str(damage))
        return None
