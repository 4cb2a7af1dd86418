"""A sample's cues, without those that are broken."""

import math
from dataclasses import dataclass, field

from deixis.cues.weights import LIKELY
from deixis.samples import Box, PossibleRay, Ray, Sample
from deixis_heads.expressions import Expression

SHORTEST_RAY_PX = 1e-3
FARTHEST_PX = 1e7
WITH_WORDS = 0.02


@dataclass
class Usable:
    rays: list[PossibleRay] = field(default_factory=list)
    """The ways in which the speaker may be pointing, the likeliest first."""
    head: Ray | None = None
    gaze_px: tuple[float, float] | None = None
    notes: list[str] = field(default_factory=list)
    """On what was left out."""
    bodies_px: tuple[Box, ...] | None = None

    def is_alone(self, possible: PossibleRay) -> bool:
        """Whether it is of a hand or an arm whose body the tracker didn't see."""
        return self.bodies_px is not None and possible.speaker_px not in self.bodies_px

    def is_the_wearers(self, possible: PossibleRay) -> bool:
        """Whether it is seen from the pointer's own head: a hand alone, which points up the image.
        Such a finger nearly touches its object in the image, however far away that is."""
        ray = possible.ray
        points_up = ray.y0 - ray.y1 > abs(ray.x1 - ray.x0) / 3
        return self.is_alone(possible) and ray.source == "hand" and points_up

    @property
    def pointing(self) -> Ray | None:
        return self.rays[0].ray if self.rays else None

    @property
    def chance(self) -> float:
        """That anyone points, by the look of them alone."""
        return min(sum(each.chance for each in self.rays), 1)


def usable(sample: Sample) -> Usable:
    assert sample.image is not None
    cues, found = sample.cues, Usable(bodies_px=sample.cues.bodies_px)
    by_source: dict[str, Ray] = {}
    for ray in cues.rays:
        if fault := _fault(ray):
            found.notes.append(f"the {ray.source} ray has {fault} and was left out")
        elif ray.source in by_source:
            found.notes.append(f"a second {ray.source} ray was left out")
        else:
            by_source[ray.source] = ray
    found.head = by_source.get("head")

    # One arm's rays err together, so of those that are given only the most exact one counts.
    given = [by_source[source] for source in ("finger", "hand", "forearm") if source in by_source]
    found.rays = [each for each in cues.possible_rays if not _fault(each.ray)]
    if given and given[0] not in [each.ray for each in found.rays]:
        found.rays = [PossibleRay(given[0], cues.certainty, cues.speaker_px)]
    found.rays = [each for each in found.rays if each.chance > 0]

    if gaze := cues.gaze_px:
        if 0 <= gaze[0] <= sample.image.width and 0 <= gaze[1] <= sample.image.height:
            found.gaze_px = gaze
        else:
            found.notes.append("the gaze is not inside the image and was left out")
    return found


def is_bare(said: Expression) -> bool:
    """Whether the words give neither a kind nor a side, as in "that one" or "that red thing"."""
    return not said.kind and not said.sides


def expects_a_gesture(said: Expression) -> bool:
    """Whether the words point, or else say nothing at all of the object."""
    return said.deictic or not (said.subject or said.is_placed or said.excluded)


def worth_a_look(cues: Usable, said: Expression) -> bool:
    """Whether a gesture is likely enough to spend more time on what lies along its ray."""
    return cues.chance >= (WITH_WORDS if expects_a_gesture(said) else LIKELY)


def _fault(ray: Ray) -> str | None:
    if not all(abs(value) < FARTHEST_PX for value in ray[:4]):
        return "no finite position"
    return "no length" if math.dist(ray[:2], ray[2:4]) < SHORTEST_RAY_PX else None
