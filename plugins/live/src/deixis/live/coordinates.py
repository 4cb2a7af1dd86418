"""Gives an answer what a robot needs to place it: a time, a coordinate frame, and sizes."""

import time
from typing import Any

import numpy as np

from deixis.contracts.sink import Answer
from deixis.geometry.camera import Camera, Floats
from deixis.geometry.transforms import NoTransform, Transform, TransformTree, quaternion_xyzw
from deixis.kit.errors import InputError
from deixis.kit.progress import say, warn
from deixis.live.feed import Feed, FeedItem
from deixis.sessions.items import host_ns
from deixis.spec.live import LiveSection

CHECK_EVERY_NS = 1_500_000_000
IN_SPACE = ("point_mm", "points_mm", "size_mm")


def unix_ns(time_ns: int) -> int:
    """A recent host time on the wall clock."""
    return time_ns + time.time_ns() - host_ns()


class Coordinates:
    """A view whose details name its `frame` is stamped as tf is. Any other goes by Unix time."""

    def __init__(self, section: LiveSection, feed: Feed, view: str) -> None:
        details, pose = feed.streams[view].details, section.camera_pose
        self._view, self._camera = view, details.get("camera")
        self._shares_clock = "frame" in details
        own = details.get("frame", view)
        self.frame: str = section.frame or own
        self._sources = {
            n: feed.streams[n].details.get("topic", n) for n in feed.of_kind("transforms")
        }
        self._tree = TransformTree()
        self._mount, self._mounted_in = np.eye(4), own
        if pose:
            self._mounted_in = pose.parent or self.frame
            self._mount = Transform(
                self._mounted_in, own, pose.translation_mm, pose.rotation_xyzw
            ).matrix
        if self._mounted_in != self.frame and not (self._sources and (pose or self._shares_clock)):
            raise InputError(
                f'live.frame: nothing says where "{self._mounted_in}" is in "{self.frame}". Give '
                "`live.camera_pose`, or take the camera and tf from a `ros2` sensor."
            )
        self._checked: FeedItem | None = None
        self._is_lost = False

    def follow(self, item: FeedItem) -> None:
        """Follows tf, and says when it fails, without waiting for someone to speak."""
        if item.stream in self._sources:
            self._tree.update(item.data)
        elif item.stream == self._view:
            if self._checked and item.time_ns - self._checked.time_ns < CHECK_EVERY_NS:
                return
            # An earlier frame, because the poses of this one may still be on their way.
            earlier, self._checked = self._checked, item._replace(data=None)
            if earlier:
                self._check(earlier)

    def placed(self, answer: Answer) -> Answer:
        """Changes the answer in place. A point that can't be moved to `frame` becomes None."""
        notes: list[str] = []
        self._place(answer, answer, notes)
        return answer | {"notes": [*answer.get("notes", ()), *dict.fromkeys(notes)]}

    def _check(self, item: FeedItem) -> None:
        try:
            self._to_frame(item.stamp_ns or 0, unix_ns(item.time_ns))
        except NoTransform as error:
            if not self._is_lost:
                warn(f"{error}. Answers have no 3D point until that changes.")
            self._is_lost = True
        else:
            if self._is_lost:
                say(f'The transform to "{self.frame}" is there now.')
            self._is_lost = False

    def _to_frame(self, stamp_ns: int, wall_ns: int) -> Floats:
        try:
            at_ns = stamp_ns if self._shares_clock else wall_ns
            return self._tree.lookup(self.frame, self._mounted_in, at_ns) @ self._mount
        except NoTransform as error:
            raise NoTransform(f"{', '.join(self._sources.values())}: {error}") from None

    def _place(self, part: Any, shot: Answer, notes: list[str]) -> None:
        """Finds every point, however deep it lies. `shot` says which frame it was seen in."""
        if isinstance(part, list):
            for each in part:
                self._place(each, shot, notes)
        if not isinstance(part, dict):
            return
        if "stamp_ns" in part:
            shot, seen_ns = part, part.pop("host_ns")
            part |= {
                "unix_ns": seen_ns and unix_ns(seen_ns),
                "frame": self.frame,
                "camera_xyzw": None,
            }
        for key, each in list(part.items()):
            if key not in IN_SPACE:
                self._place(each, shot, notes)
        if "box" not in part and "point_mm" not in part:
            return
        point_mm, points_mm, size_mm = (part.get(key) for key in IN_SPACE)
        part |= dict.fromkeys(IN_SPACE if points_mm else ("point_mm", "size_mm"))
        if not point_mm:
            return
        if part.get("box"):
            part["size_mm"] = size_mm or self._size_mm(part["box"], point_mm[2], shot["size_px"])
        try:
            matrix = self._to_frame(shot["stamp_ns"], shot["unix_ns"])
        except NoTransform as error:
            notes.append(str(error))
            return
        rotation, translation_mm = matrix[:3, :3], matrix[:3, 3]
        part["point_mm"] = (rotation @ point_mm + translation_mm).tolist()
        if points_mm:
            part["points_mm"] = (points_mm @ rotation.T + translation_mm).round(1).tolist()
        shot["camera_xyzw"] = quaternion_xyzw(matrix)

    def _size_mm(self, box_px: list[float], z_mm: float, size_px: list[int]) -> list[float] | None:
        """For an object with no mask. Its depth is taken as the smaller side of its box."""
        if not self._camera:
            return None
        camera = Camera.from_json(self._camera).resized(*size_px)
        width = (box_px[2] - box_px[0]) * z_mm / camera.fx
        height = (box_px[3] - box_px[1]) * z_mm / camera.fy
        return [width, height, min(width, height)]
