"""All that one view's device observed around a moment, whether recorded or live, and its cues."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from numpy.typing import NDArray

from deixis.cues.pointing import apex_ns, steadiest_ns
from deixis.cues.seen import MissingCue, Seen, from_body, from_frame, from_gaze, with_depth
from deixis.cues.speaker import body_at
from deixis.geometry import Camera
from deixis.samples import Cues
from deixis.samples.people import Person
from deixis.sessions.items import Body, Gaze

TRACKED_EVERY_NS = 200_000_000
"""A gesture is held for longer than this, so a tracker needn't see every frame."""


class TrackedFrame(NamedTuple):
    time_ns: int
    people: Sequence[Person]
    depth: Callable[[], NDArray[Any] | None] | None = None
    """Reads the depth of that moment, should someone point."""


@dataclass(frozen=True)
class Observations:
    """None stands for a source that the device lacks, and an empty one for a silent source."""

    size_px: tuple[int, int]
    camera: Camera | None = None
    depth_camera: Camera | None = None
    bodies: Sequence[tuple[int, Body]] | None = None
    """The speaker's, from a skeleton stream."""
    tracked: Sequence[TrackedFrame] = ()
    gazes: Sequence[tuple[int, Gaze]] | None = None

    def apex_ns(self) -> int | None:
        """When the gesture is held; None if nobody points."""
        if self.bodies is not None:
            return apex_ns(self.bodies)
        return steadiest_ns(self.rays())

    def rays(self) -> list[tuple[int, Cues]]:
        """What each tracked frame shows, without depth."""
        return [(frame.time_ns, self._in_frame(frame).cues) for frame in self.tracked]

    def at(self, time_ns: int) -> Seen:
        pointing = self._pointing(time_ns)
        if self.gazes is None:
            return pointing
        gaze, lacks = from_gaze(self.gazes, time_ns, self.size_px)
        cues = replace(pointing.cues, gaze_px=gaze.gaze_px, facing_camera=gaze.facing_camera)
        return Seen(cues, lacks)

    def _pointing(self, time_ns: int) -> Seen:
        camera = self.camera and self.camera.resized(*self.size_px)
        if self.bodies is not None:
            return from_body(body_at(self.bodies, time_ns), camera)
        frame = min(self.tracked, key=lambda each: abs(each.time_ns - time_ns), default=None)
        if frame is None:
            return Seen()
        if abs(frame.time_ns - time_ns) > TRACKED_EVERY_NS:
            return Seen(lacks=(MissingCue.NOT_TRACKED,))
        seen = self._in_frame(frame)
        if not (seen.cues.rays and camera and self.depth_camera and frame.depth):
            return seen
        depth_mm = frame.depth()
        return seen if depth_mm is None else with_depth(seen, depth_mm, camera, self.depth_camera)

    def _in_frame(self, frame: TrackedFrame) -> Seen:
        """Glasses see only the hands of their wearer. A body in their view is someone else's."""
        worn = self.gazes is not None
        return from_frame([person for person in frame.people if not (worn and person.has_body)])
