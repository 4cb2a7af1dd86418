"""What a tracker finds in an image. Coordinates are pixels of that image."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from deixis.samples import Box, PossibleRay, Ray


@dataclass(frozen=True)
class Person:
    """Someone in an image, of whom a hand or a face alone may be seen."""

    box_px: Box
    """Around all that is seen of them, and within the image."""
    height_px: float
    """How tall they would appear if they stood there whole. It tells who is nearest."""
    face_px: Box | None = None
    joints_px: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Those that are seen. A joint that `deixis.geometry.Joint` has goes by its name there."""
    pointing: Ray | None = None
    """Only if they probably point. It ends at the fingertip, or else at the wrist."""
    certainty: float = 1
    """From 0 to 1, the probability that they point."""
    head: Ray | None = None
    facing_camera: bool | None = None
    possible_rays: tuple[PossibleRay, ...] = ()
    """Every plausible ray of theirs, however unlikely. The words and the scene then decide among
    them. Without any, `pointing` and `certainty` stand for them."""

    @property
    def has_body(self) -> bool:
        return any(name.startswith("SHOULDER") for name in self.joints_px)


TRACKED = TypeAdapter(dict[str, dict[int, list[Person]]])
"""Reads and writes as JSON the people of a session, by video stream and frame index."""
