"""What the camera sees, for the sinks that show it. Frames are decoded on the sink's thread."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from deixis.contracts.sink import Preview
from deixis.geometry.camera import Camera
from deixis.geometry.joints import Layout
from deixis.live.coordinates import unix_ns
from deixis.live.feed import Feed, FeedItem
from deixis.live.frames import Frame, NewestFrame
from deixis.samples.people import Person
from deixis.sessions.items import Body

EVERY_NS = 100_000_000
PEOPLE_LAST_NS = 1_000_000_000

Skeleton = Mapping[str, tuple[float, float]]


class Previews:
    def __init__(self, feed: Feed, view: str) -> None:
        self._view, self._camera = view, feed.streams[view].details.get("camera")
        self._skeletons = next(iter(feed.of_kind("skeleton", beside=view)), None)
        self._layout = Layout.of(feed.streams[self._skeletons].details if self._skeletons else {})
        self._frame = NewestFrame()
        self._bodies: Sequence[Body] = ()
        self._people: Sequence[Person] = ()
        self._due_ns = self._seen_ns = 0

    def see(self, people: Sequence[Person]) -> None:
        """Takes what the tracker found, for a camera that has no skeletons of its own."""
        self._people, self._seen_ns = people, self._frame.time_ns

    def after(self, item: FeedItem) -> Callable[[], Preview | None] | None:
        """A function that makes the next preview, if one is due."""
        if item.stream == self._skeletons:
            self._bodies, self._seen_ns = item.data, item.time_ns
        if item.stream != self._view:
            return None
        self._frame.put(item.time_ns, item.data)
        if item.time_ns < self._due_ns or not (frame := self._frame.take(item.time_ns)):
            return None
        self._due_ns = item.time_ns + EVERY_NS
        if item.time_ns - self._seen_ns > PEOPLE_LAST_NS:
            self._bodies, self._people = (), ()
        return partial(self._preview, unix_ns(item.time_ns), frame, self._bodies, self._people)

    def _preview(
        self, at_ns: int, frame: Frame, bodies: Sequence[Body], people: Sequence[Person]
    ) -> Preview | None:
        if (image := frame()) is None:
            return None
        skeletons = [person.joints_px for person in people]
        if self._camera:
            camera = Camera.from_json(self._camera).resized(image.shape[1], image.shape[0])
            skeletons += [self._projected(body, camera) for body in bodies]
        return Preview(at_ns, image, skeletons)

    def _projected(self, body: Body, camera: Camera) -> Skeleton:
        pixels = camera.project(camera.from_depth_frame(body.joints_mm)) + 0.5
        joints = zip(self._layout.joints, pixels.tolist(), body.confidence, strict=False)
        return {name: (x, y) for name, (x, y), level in joints if level and np.isfinite(x)}
