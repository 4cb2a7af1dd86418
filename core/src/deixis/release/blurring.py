"""Blurs faces and reviewers' regions. An exporter gets its frames only through this."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deixis.contracts.tracker import HEAD_JOINTS
from deixis.geometry import Camera, Layout
from deixis.geometry.camera import Floats
from deixis.release.depth import is_surely_depth
from deixis.release.faces import HOLD_NS, FaceSearch, bridged, must_blur_faces, widened
from deixis.samples import Box
from deixis.sessions.frames import FrameStream
from deixis.spec.loader import Spec
from deixis.study.interactions import Interaction
from deixis.study.study import Study
from deixis.study.timeline import Timeline, Track

CELLS = 4
"""A region keeps only this many colours across and down, so the blur can't be undone."""
HEAD_CORNERS_MM = 125 * np.array([[-1, -1, 0], [1, -1, 0], [-1, 1, 0], [1, 1, 0]])
NEAR_MM, FAR_MM = 400, 10_000
EVERYWHERE = Box(0, 0, np.inf, np.inf)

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
        images = (item.data for item in track.stream.items(indices))
        if not self.applies_to(track):
            return images
        return map(_blurred, images, self.boxes(track, indices))

    def boxes(self, track: Frames, indices: list[int]) -> list[list[Box]]:
        """What is blurred in each of these frames."""
        regions = self._regions(track)
        return [regions + faces for faces in self._faces(track, indices)]

    def _regions(self, track: Frames) -> list[Box]:
        """Infrared shows a badge too. With no calibration, it could be anywhere in it."""
        regions = [each.box_px for each in self.interaction.blur if each.view == track.name]
        for video in self._videos_beside(track):
            cameras = video.stream.camera, track.stream.camera
            for box in self._regions(video):
                regions += _carried([box], *cameras) if all(cameras) else [EVERYWHERE]
        return regions

    def _faces(self, track: Frames, indices: list[int]) -> list[list[Box]]:
        if self.search is None or not indices:
            return [[] for _ in indices]
        searched, times_ns = indices, track.times_ns[indices].tolist()
        if len(indices) == 1:  # a still is covered by the frames around it, as it is in a clip
            around = (track.nearest(times_ns[0] + n * HOLD_NS // 2) for n in (-2, -1, 1, 2))
            searched = sorted({*indices, *(index for index in around if index is not None)})
        found, searched_ns = self.search.faces(track, searched), track.times_ns[searched].tolist()
        for faces, time_ns in zip(found, searched_ns, strict=True):
            faces += self._heads(track, time_ns)
        by_index = dict(zip(searched, bridged(found, searched_ns), strict=True))
        covered = [[*map(widened, by_index[index])] for index in indices]
        for video in self._videos_beside(track):
            nearest = [video.nearest(time_ns) for time_ns in times_ns]
            shown = [index for index in dict.fromkeys(nearest) if index is not None]
            if all(cameras := (video.stream.camera, track.stream.camera)):
                in_colour = dict(zip(shown, self._faces(video, shown), strict=True))
                for faces, index in zip(covered, nearest, strict=True):
                    faces += _carried(in_colour[index], *cameras) if index is not None else []
        return covered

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


def _blurred(pixels: NDArray[Any], boxes: list[Box]) -> NDArray[Any]:
    if not boxes:
        return pixels
    image = Image.fromarray(pixels).copy()
    # The largest last, so that no smaller box leaves its outline or finer colours inside it.
    for box in sorted(boxes, key=lambda each: each.area):
        corners = np.clip([np.floor(box[:2]), np.ceil(box[2:])], 0, image.size)
        x1, y1, x2, y2 = corners.astype(int).ravel().tolist()
        if x1 < x2 and y1 < y2:
            cells = image.crop((x1, y1, x2, y2)).resize((CELLS, CELLS), Image.Resampling.BOX)
            image.paste(cells.resize((x2 - x1, y2 - y1), Image.Resampling.BILINEAR), (x1, y1))
    return np.array(image)
