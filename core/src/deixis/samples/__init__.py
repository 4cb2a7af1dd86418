"""What a model is asked, and what it answers. Coordinates are pixels of the original image."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from PIL.Image import Image

    from deixis.samples.streams import Series

__all__ = [
    "SAME_OBJECT_IOU",
    "SPLITS",
    "Box",
    "Cues",
    "Outline",
    "Perspective",
    "Picture",
    "PossibleRay",
    "Ray",
    "Ray3D",
    "RaySource",
    "Sample",
    "Split",
]


Split = Literal["train", "val", "test"]
"""The name of a split."""
SPLITS: tuple[Split, ...] = ("train", "val", "test")
"""The names of the three splits."""

Perspective = Literal["speaker", "robot", "neutral"]
"""Whose left and right the words mean."""

RaySource = Literal["finger", "hand", "forearm", "head"]
"""Eye to fingertip, knuckle to fingertip, elbow to wrist, or the way the head faces."""

SAME_OBJECT_IOU = 0.5
"""Two boxes that overlap this much are taken for one object."""


class Box(NamedTuple):
    """A rectangle, from its top left corner to its bottom right one."""

    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def area(self) -> float:
        return max(self.x2 - self.x1, 0) * max(self.y2 - self.y1, 0)

    def iou(self, other: "Box") -> float:
        (ax1, ay1, ax2, ay2), (bx1, by1, bx2, by2) = self, other
        width, height = min(ax2, bx2) - max(ax1, bx1), min(ay2, by2) - max(ay1, by1)
        if width <= 0 or height <= 0 or not (overlap := width * height):
            return 0.0
        return overlap / ((ax2 - ax1) * (ay2 - ay1) + (bx2 - bx1) * (by2 - by1) - overlap)

    def scaled(self, x: float, y: float) -> "Box":
        return Box(self.x1 * x, self.y1 * y, self.x2 * x, self.y2 * y)


class Ray(NamedTuple):
    """From `(x0, y0)` through `(x1, y1)`."""

    x0: float
    y0: float
    x1: float
    y1: float
    source: RaySource = "finger"


class PossibleRay(NamedTuple):
    """One way in which someone may be pointing."""

    ray: Ray
    chance: float
    """The probability that they point, and along this ray. The chances of an image's rays, or of a
    person's, add up to at most 1."""
    speaker_px: Box | None = None
    """Around whose ray it is. A tracker may leave it out."""


class Outline(NamedTuple):
    """Something that a masker found at a point."""

    box_px: Box
    score: float
    """From 0 to 1, how sure the masker is that this is one whole thing."""


class Ray3D(NamedTuple):
    """A pointing ray in space, in mm in the frame of the image's camera."""

    start_mm: tuple[float, float, float]
    through_mm: tuple[float, float, float]

    def angle_deg(self, point_mm: Sequence[float]) -> float:
        """How far off the ray a point lies, as seen from its start."""
        ray, other = math.dist(*self), math.dist(self.start_mm, point_mm)
        across = math.dist(self.through_mm, point_mm)
        cosine = (ray**2 + other**2 - across**2) / (2 * ray * other or math.inf)
        return math.degrees(math.acos(min(max(cosine, -1), 1)))


@dataclass(frozen=True)
class Cues:
    """What the speaker's body says, in one image. Any cue may be absent."""

    rays: tuple[Ray, ...] = ()
    gaze_px: tuple[float, float] | None = None
    facing_camera: bool | None = None
    """Whether the speaker faces this camera, so that their left is the image's right."""
    speaker_px: Box | None = None
    """Around whoever points, or around their hand if no more of them is seen."""
    certainty: float = 1
    """From 0 to 1, that the rays are of someone who points, and doesn't just hold an arm out."""
    ray_mm: Ray3D | None = None
    """Where there is depth. Compare it with what `Sample.locate` gives."""
    possible_rays: tuple[PossibleRay, ...] = ()
    """All that are plausible, where `rays` has only the likeliest, and only if pointing is."""
    bodies_px: tuple[Box, ...] | None = field(default=None, compare=False)
    """Around each body that a tracker found; None if none looked, or a person gave the ray."""
    outlines: tuple[Outline, ...] = ()
    """What a masker found along the likeliest ray."""


@dataclass(frozen=True)
class Picture:
    """An image that is known to open, with `open_image`. Its size is taken after EXIF rotation."""

    path: Path
    digest: str
    width: int
    height: int
    pixels: "Image | None" = field(default=None, compare=False, repr=False)
    """For an image that has no file, such as a camera's frame."""
    encoded: Any = field(default=None, compare=False, repr=False)
    """What the predictor's `encode_image` made of those pixels."""


@dataclass(frozen=True, kw_only=True)
class Sample:
    """An image and a text, with a box or with choices. Without its answer it isn't scored."""

    id: str
    image: Picture | None
    text: str
    box: Box | None = None
    choices: tuple[str, ...] = ()
    answer: int | None = None
    target: Any = None
    """The right answer as JSON data, for a task whose answers are neither boxes nor choices."""
    confirmed: bool = True
    """False for an answer that a model proposed. It may be trained on, but is never scored."""
    split: Split | None = None
    """Left open, Deixis decides by the group."""
    group: str | None = None
    """Samples of a group stay in one split. Left open, it is the participant, else the image."""
    context: tuple[Picture, ...] = ()
    """Other views of the same moment."""
    streams: Mapping[str, "Series"] = field(default_factory=dict)
    """Further inputs by name, from `data.streams`. One that a sample lacks is masked."""
    cues: Cues = Cues()
    perspective: Perspective | None = None
    participant: str | None = None
    """Whose recording this is, so that all that derives from it can be withdrawn."""
    interaction: str | None = None
    """The id of the interaction that it shows."""
    locate: Callable[[Box], tuple[float, float, float] | None] | None = field(
        default=None, compare=False
    )
    """Where there is depth: the point in a box, in mm in the camera's frame. It can be pickled."""
    excluded: "NDArray[np.bool_] | None" = field(default=None, compare=False, repr=False)
    """A mask of what is neither the answer nor a speaker's arm, such as the robot's own arm. It
    covers the image, at any resolution."""
    may_show: bool = True
    """Whether it may be in a report, or go to a remote predictor, once `as_released`."""
    may_release: bool = True
    """Whether they may go to another computer as they are. Deixis decides, as for an export."""
    as_released: Callable[["Sample"], "Sample"] | None = field(
        default=None, compare=False, repr=False
    )
    """Deixis sets it, and applies it before a reporter or a remote predictor gets the sample."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """Facts to break the metrics down by, such as a question's subject."""
