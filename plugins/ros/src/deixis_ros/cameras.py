"""Sorts image topics into cameras: which depth and which calibration go with which colour."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from deixis.geometry import Camera, NoTransform, TransformTree
from deixis_ros.frames import FrameReader, is_infrared, is_named_depth
from deixis_ros.images import camera_of
from deixis_ros.messages import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, Unreadable
from deixis_ros.survey import Survey, Topic

TRANSPORT = re.compile(
    r"/(compressed|compressedDepth|h26[45]|zstd|theora|ffmpeg|foxglove|_buf_cpu)$"
)
ALIGNED = re.compile(r"aligned|registered|to_rgb|to_color")
MAX_BASELINE_MM = 250
"""Cameras further apart are not one device, and one may move against the other."""


@dataclass
class ImageTopic:
    topic: Topic
    reader: FrameReader
    camera: Camera | None = None

    @property
    def kind(self) -> str:
        return self.reader.kind

    @property
    def is_colourless(self) -> bool:
        """Whether it is a poor main camera: a grey one, or depth that was coloured for viewing."""
        return self.reader.is_grey or is_infrared(self.name) or is_named_depth(self.name)

    @property
    def preference(self) -> int:
        """Among the transports of one image, the lowest is taken. Depth is exact when raw, and a
        JPEG can be stored as it is."""
        if self.kind != "video":
            return int(self.topic.type != IMAGE)
        if self.reader.is_video:
            return 4
        return 2 if self.topic.type == COMPRESSED_IMAGE else 3

    @property
    def name(self) -> str:
        """Without the transport's suffix."""
        return TRANSPORT.sub("", self.topic.name)


@dataclass
class CameraGroup:
    """The images of one device. Its main colour image comes first, and its main depth next."""

    images: list[ImageTopic] = field(default_factory=list)

    def of_kind(self, kind: str) -> list[ImageTopic]:
        return [image for image in self.images if image.kind == kind]


def group_cameras(
    images: Sequence[ImageTopic], survey: Survey, notes: list[str]
) -> list[CameraGroup]:
    """Each colour topic begins a group, in the order given. Adds to `notes` what is missing."""
    for image in images:
        image.camera = _calibration(image, survey, notes)
    colors = [i for i in images if i.kind == "video" and not is_infrared(i.name)]
    colors = colors or [image for image in images if image.kind == "video"]
    groups = [CameraGroup([color]) for color in colors]
    for image in (each for each in images if not any(each is color for color in colors)):
        group = max(groups, key=lambda each: _kinship(each.images[0], image), default=None)
        if group is None or not (any(_kinship(group.images[0], image)) or len(colors) == 1):
            groups.append(group := CameraGroup())
        group.images.append(image)
    for group in groups:
        first = group.images[0]
        group.images[1:] = sorted(
            group.images[1:], key=lambda each: (each.kind != "depth", not _aligned(first, each))
        )
        _place(group, survey.tree, notes)
    return groups


def shared_path(one: str, other: str) -> int:
    """How many leading parts two topics' names have in common."""
    pairs = zip(one.split("/")[1:], other.split("/")[1:], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _calibration(image: ImageTopic, survey: Survey, notes: list[str]) -> Camera | None:
    """From the camera_info beside the topic, or else from one with the same frame."""
    beside = f"{image.name.rpartition('/')[0]}/camera_info"
    frame = image.topic.frame
    infos = [i for i in survey.of_type(CAMERA_INFO) if i.name == beside or frame == i.frame != ""]
    if not infos:
        return None
    info = max(infos, key=lambda each: (each.name == beside, shared_path(each.name, beside)))
    try:
        return camera_of(info.first, image.name)
    except Unreadable as error:
        notes.append(f"{image.name} has no calibration: {info.name} {error}.")
        return None


def _kinship(color: ImageTopic, other: ImageTopic) -> tuple[bool, int]:
    return color.topic.frame == other.topic.frame != "", shared_path(color.name, other.name)


def _aligned(color: ImageTopic, other: ImageTopic) -> bool:
    if color.topic.frame == other.topic.frame:
        return bool(color.topic.frame) or other.camera in (None, color.camera)
    return bool(ALIGNED.search(other.name))


def _place(group: CameraGroup, tree: TransformTree, notes: list[str]) -> None:
    """Gives each camera its pose, from the main depth camera's frame."""
    color, depths = group.images[0], group.of_kind("depth")
    if color.kind != "video" or not depths:
        return
    for depth in depths:
        if _aligned(color, depth):
            depth.camera = depth.camera or color.camera
    frames = [color.topic.frame if _aligned(color, i) else i.topic.frame for i in group.images]
    origin = frames[1]
    for image in (color, depths[0]):
        if image.camera is None:
            notes.append(f"{image.name} has no usable camera_info, so there are no 3D points.")
            return
    for image, frame in zip(group.images, frames, strict=True):
        try:
            if not frame and image is not color and not _aligned(color, image):
                raise NoTransform(f"{image.name} has no frame_id")
            pose = tree.lookup(frame, origin)
            if (apart_mm := math.hypot(*pose[:3, 3])) > MAX_BASELINE_MM:
                raise NoTransform(f'"{origin}" is {apart_mm:.0f} mm from "{frame}"')
        except NoTransform as error:
            # A depth image that is laid over the colour in the wrong place gives wrong points.
            lost = depths if image is color or image is depths[0] else [image]
            if lost[0].kind == "depth":
                notes.append(f"{lost[0].name} gives no 3D points: {error}.")
            for each in lost:
                each.camera = None
        else:
            rotation, translation_mm = tuple(pose[:3, :3].ravel()), tuple(pose[:3, 3])
            image.camera = image.camera and replace(
                image.camera, rotation=rotation, translation_mm=translation_mm
            )
