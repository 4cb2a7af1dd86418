"""Settles what to blur in each frame: faces, and reviewers' regions.

An exporter gets its frames only through this.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import starmap
from operator import add
from typing import Any, Self, TypeVar

import av
import numpy as np
from numpy.typing import NDArray

from deixis.contracts.tracker import HEAD_JOINTS
from deixis.geometry import Camera, Layout
from deixis.geometry.camera import Floats
from deixis.release.depth import is_surely_depth
from deixis.release.face_paths import HOLD_NS, bridged, widened
from deixis.release.faces import FaceSearch, Frame, must_blur_faces
from deixis.release.patches import blurred_pixels, blurred_video_frame, portable
from deixis.samples import Box
from deixis.sessions.frames import FrameStream
from deixis.spec.loader import Spec
from deixis.study.interactions import Interaction
from deixis.study.study import Study
from deixis.study.timeline import Timeline, Track

HEAD_CORNERS_MM = 125 * np.array([[-1, -1, 0], [1, -1, 0], [-1, 1, 0], [1, 1, 0]])
NEAR_MM, FAR_MM = 400, 10_000
SAME_HEAD_IOU = 0.25
EVERYWHERE = Box(0, 0, np.inf, np.inf)

T = TypeVar("T", bound=Frame)
Frames = Track[FrameStream]


def blurred_frame(
    spec: Spec, study: Study, interaction: Interaction, view: str, index: int
) -> NDArray[Any]:
    """A frame as it leaves in an export, as a still, once the interaction is accepted.

    Raises `InputError` if faces must be blurred and the tracker can't run.
    """
    blur = Blur.of(spec, study, interaction)
    return next(blur.frames(blur.timeline[view], [index]))


def with_shared_regions(interaction: Interaction, others: Iterable[Interaction]) -> Interaction:
    """An interaction that overlaps another has some of the same frames."""
    shared = (
        region
        for each in others
        if each.session == interaction.session and each.id != interaction.id
        if each.start_ns < interaction.end_ns and interaction.start_ns < each.end_ns
        for region in each.blur
    )
    return replace(interaction, blur=(*interaction.blur, *shared))


@dataclass(frozen=True)
class Blur:
    """Of one interaction. Without a `search`, faces stay as they are."""

    timeline: Timeline
    interaction: Interaction
    search: FaceSearch | None

    @classmethod
    def of(cls, spec: Spec, study: Study, interaction: Interaction, accepted: bool = True) -> Self:
        search = None
        if must_blur_faces(spec, study, interaction.session, accepted):
            search = FaceSearch.of(spec, interaction.participant)
        marked = with_shared_regions(interaction, study.interactions)
        return cls(study.timeline(interaction.session), marked, search)

    def applies_to(self, track: Frames) -> bool:
        """What is stored as depth may be a 16-bit picture, so it is searched unless it can't be."""
        if track.stream.kind == "depth":
            return bool(self.search) and not is_surely_depth(track.stream)
        return bool(self.search or self._regions(track))

    def frames(self, track: Frames, indices: list[int]) -> Iterator[NDArray[Any]]:
        images = _pixels(track, indices)
        if not self.applies_to(track):
            return images
        return starmap(blurred_pixels, self._with_boxes(track, indices, images))

    def video_frames(self, track: Frames, indices: list[int]) -> Iterator[av.VideoFrame]:
        """The same of a colour stream, without a detour through RGB where none is needed."""
        frames = map(portable, track.stream.video_frames(indices))
        if not self.applies_to(track):
            return frames
        return starmap(blurred_video_frame, self._with_boxes(track, indices, frames))

    def boxes(self, track: Frames, indices: list[int]) -> list[list[Box]]:
        """What is blurred in each of these frames."""
        regions = self._regions(track)
        return [regions + faces for faces in self._faces(track, indices, _pixels(track, indices))]

    def _with_boxes(
        self, track: Frames, indices: list[int], frames: Iterator[T]
    ) -> Iterator[tuple[T, list[Box]]]:
        """Each frame is decoded once, and waits while the search for faces runs ahead of it."""
        waiting: deque[T] = deque()

        def searched() -> Iterator[T]:
            for frame in frames:
                waiting.append(frame)
                yield frame

        regions = self._regions(track)
        for faces in self._faces(track, indices, searched()):
            yield waiting.popleft() if waiting else next(frames), regions + faces

    def _regions(self, track: Frames) -> list[Box]:
        """Infrared shows a badge too. With no calibration, it could be anywhere in it."""
        regions = [each.box_px for each in self.interaction.blur if each.view == track.name]
        for video in self._videos_beside(track):
            cameras = video.stream.camera, track.stream.camera
            for box in self._regions(video):
                regions += _carried([box], *cameras) if all(cameras) else [EVERYWHERE]
        return regions

    def _faces(
        self, track: Frames, indices: list[int], images: Iterator[Frame]
    ) -> Iterator[list[Box]]:
        """`images` are read only if they must be searched."""
        if self.search is None or not indices:
            return ([] for _ in indices)
        if len(indices) == 1:
            searched = self._around_a_still(track, indices[0])
            own = list(self._own_faces(track, searched, _pixels(track, searched)))
            covered: Iterable[list[Box]] = [own[searched.index(indices[0])]]
        else:
            covered = self._own_faces(track, indices, images)
        return map(add, covered, self._faces_in_colour(track, indices))

    def _around_a_still(self, track: Frames, index: int) -> list[int]:
        """A still is covered by the frames around it: all of its clip's, if those are searched."""
        assert self.search is not None
        clip: list[int] = track.between(self.interaction.start_ns, self.interaction.end_ns).tolist()
        if clip[1:] and index in clip and self.search.has_searched(track, clip):
            return clip
        time_ns = int(track.times_ns[index])
        around = (track.nearest(time_ns + n * HOLD_NS // 2) for n in (-2, -1, 1, 2))
        return sorted({index, *(each for each in around if each is not None)})

    def _own_faces(
        self, track: Frames, indices: list[int], images: Iterator[Frame]
    ) -> Iterator[list[Box]]:
        assert self.search is not None
        times_ns = track.times_ns[indices].tolist()
        found = zip(self.search.faces(track, indices, images), indices, times_ns, strict=True)
        with_heads = (
            [*faces, *self._heads(track, time_ns), *self._tracked_heads(track, index, faces)]
            for faces, index, time_ns in found
        )
        return ([*map(widened, faces)] for faces in bridged(with_heads, times_ns))

    def _faces_in_colour(self, track: Frames, indices: list[int]) -> list[list[Box]]:
        """Where each infrared frame has the faces that its device's colour camera sees."""
        carried: list[list[Box]] = [[] for _ in indices]
        for video in self._videos_beside(track):
            cameras = video.stream.camera, track.stream.camera
            if not all(cameras):
                continue
            nearest = [video.nearest(time_ns) for time_ns in track.times_ns[indices].tolist()]
            shown = [index for index in dict.fromkeys(nearest) if index is not None]
            found = self._faces(video, shown, _pixels(video, shown))
            in_colour = dict(zip(shown, found, strict=True))
            for faces, index in zip(carried, nearest, strict=True):
                if index is not None:
                    faces += _carried(in_colour[index], *cameras)
        return carried

    def _heads(self, track: Frames, time_ns: int) -> Iterator[Box]:
        """Of every body in the skeletons of this camera's device."""
        if track.stream.kind == "depth":
            return
        for skeletons in self.timeline.of_kind("skeleton", track.stream.device):
            if (camera := track.stream.camera) and (at := skeletons.nearest(time_ns)) is not None:
                names = Layout.of(skeletons.stream.details).joints
                is_head = np.array([name.startswith(HEAD_JOINTS) for name in names])
                for body in skeletons.stream[at].data:
                    if len(joints_mm := body.joints_mm[is_head & (body.joints_mm[:, 2] > 0)]):
                        head_mm = camera.from_depth_frame(joints_mm.mean(0))
                        yield from _bounds(camera.project(head_mm + HEAD_CORNERS_MM))

    def _tracked_heads(self, track: Frames, index: int, faces: list[Box]) -> Iterator[Box]:
        """The heads of this frame's tracked bodies in which no face was found, as from behind."""
        for person in self.timeline.people.get(track.name, {}).get(index, ()):
            head = person.face_px if person.has_body else None
            if head and not any(head.iou(face) > SAME_HEAD_IOU for face in faces):
                yield head

    def _videos_beside(self, track: Frames) -> list[Frames]:
        is_infrared = track.stream.kind == "infrared"
        return self.timeline.of_kind("video", track.stream.device) if is_infrared else []


def _carried(boxes: Iterable[Box], source: Camera | None, to: Camera | None) -> list[Box]:
    """Where another camera of the device sees what is in these boxes, at any distance."""
    assert source is not None
    assert to is not None
    carried: list[Box] = []
    for x1, y1, x2, y2 in boxes:
        grid_px = np.mgrid[x1:x2:5j, y1:y2:5j].reshape(2, -1).T
        points_mm = source.unproject(grid_px) * np.reshape([NEAR_MM, FAR_MM], (2, 1, 1))
        carried += _bounds(to.project(to.from_depth_frame(source.to_depth_frame(points_mm))))
    return carried


def _bounds(pixels: Floats) -> list[Box]:
    """One box around the points that have a place, if any has."""
    placed = pixels[np.isfinite(pixels).all(-1)]
    return [Box(*placed.min(0), *placed.max(0))] if len(placed) else []


def _pixels(track: Frames, indices: list[int]) -> Iterator[NDArray[Any]]:
    return (item.data for item in track.stream.items(indices))
