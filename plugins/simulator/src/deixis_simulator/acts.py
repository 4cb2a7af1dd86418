"""One interaction: what stands on the table, which thing is meant, and how it is referred to."""

from dataclasses import dataclass

import numpy as np

from deixis.samples import Perspective
from deixis_simulator import SimulatedOptions
from deixis_simulator.person import Pose, SimulatedPerson
from deixis_simulator.phrases import OPENERS, SIDES
from deixis_simulator.room import TABLE_HEIGHT_MM
from deixis_simulator.things import NAMED, Thing
from deixis_simulator.viewpoint import Array, Point, Viewpoint, as_point, unit

EXO = Viewpoint((0, 0, 1560), (0, 1, -0.25), 640, 480, focal_px=560)
DEPTH = Viewpoint((32, 0, 1560), (0, 1, -0.36), 320, 240, focal_px=230)
"""Beside the colour camera and tilted down, as on an Azure Kinect."""

PLACES_MM = np.linspace(-660, 660, 6)
AHEAD: Point = (0, -1, -0.15)

# A log-normal with the median and 90th percentile (16.9°) by which the eye-to-fingertip ray
# misses its target in the images of YouRefIt (Chen et al. 2021).
MEDIAN_MISS_DEG, MISS_SPREAD = 3.2, 1.3

# Seconds from the moment that the table is laid.
START_S, SPEECH_S, END_S, PERIOD_S = 0.25, 0.7, 3.8, 4.2
LOOK_S = 0.45, 0.7, 2.7, 2.95
POINT_S = 0.6, 1.2, 2.3, 2.9


@dataclass(frozen=True, eq=False)
class Act:
    things: tuple[Thing, ...]
    target: Thing
    phrases: tuple[str, ...]
    perspective: Perspective
    apex: Pose
    canonical_s: float
    hands_unsure: bool
    """Whether the body tracker only guesses where the fingertips are."""
    bystander: tuple[SimulatedPerson, Pose] | None

    @property
    def sentence(self) -> str:
        return " ".join(self.phrases) + "."

    def pose(self, time_s: float) -> Pose:
        looking, raised = _ramp(time_s, LOOK_S), _ramp(time_s, POINT_S)
        facing, arm, aim, points = self.apex
        x, y, z = (a + looking * (b - a) for a, b in zip(AHEAD, facing, strict=True))
        return Pose((x, y, z), arm, aim, raised * points)

    def looks_at_mm(self, time_s: float) -> Array:
        on_target = LOOK_S[0] <= time_s < LOOK_S[2]
        return self.target.centre_mm if on_target else np.array(EXO.position_mm)


def invent(options: SimulatedOptions, person: SimulatedPerson, rng: np.random.Generator) -> Act:
    alike = rng.random() < options.look_alikes
    sided = alike and rng.random() < options.sides
    if sided:  # one on each half of the table
        slots = [int(rng.integers(0, 2)), int(rng.integers(4, 6))]
    else:
        slots = rng.choice(len(PLACES_MM), 3 if alike else 1, replace=False).tolist()
    things = _lay_table(slots, rng)
    target = things[rng.choice(slots)]

    named = sided or rng.random() < 0.7
    phrases = [str(rng.choice(OPENERS)), f"the {target.name}" if named else f"that {target.kind}"]
    perspective: Perspective = "neutral"
    if sided:
        perspective = "speaker" if rng.random() < 0.5 else "robot"
        phrases.append(SIDES[perspective, f"image {'left' if target.place_mm[0] < 0 else 'right'}"])

    bystander = None
    if rng.random() < options.bystanders:
        other = SimulatedPerson.at(rng.choice([-1, 1]) * rng.uniform(900, 1300), 2900, rng)
        elsewhere = things[rng.integers(len(things))]
        bystander = other, _apex(other, elsewhere, rng.random() < 0.3, rng)
    return Act(
        things=things,
        target=target,
        phrases=tuple(phrases),
        perspective=perspective,
        apex=_apex(person, target, rng.random() < options.pointing, rng),
        canonical_s=rng.uniform(1.55, 1.95),
        hands_unsure=rng.random() < 0.05,
        bystander=bystander,
    )


def _lay_table(slots: list[int], rng: np.random.Generator) -> tuple[Thing, ...]:
    """The things in `slots` are alike, and no other thing is of their kind."""
    meant = NAMED[rng.integers(len(NAMED))]
    others = [looks for looks in NAMED if looks[0] != meant[0]]
    return tuple(
        Thing(
            *(meant if slot in slots else others[rng.integers(len(others))]),
            (x_mm + rng.uniform(-20, 20), rng.uniform(1400, 1620), TABLE_HEIGHT_MM),
        )
        for slot, x_mm in enumerate(PLACES_MM.tolist())
    )


def _apex(person: SimulatedPerson, target: Thing, points: bool, rng: np.random.Generator) -> Pose:
    towards = unit(target.centre_mm - person.eyes_mm(AHEAD))
    # The eyes do part of the turning, so the head falls short.
    facing = as_point(0.8 * towards + 0.2 * np.array(AHEAD) + rng.normal(0, 0.15, 3))
    eyes = person.eyes_mm(facing)
    miss_deg = min(MEDIAN_MISS_DEG * rng.lognormal(0, MISS_SPREAD), 75) * rng.choice([-1, 1])
    # Turning about the camera's line of sight to the eyes turns the ray in the image as much.
    aim = _turned(unit(target.centre_mm - eyes), unit(eyes - EXO.position_mm), miss_deg)
    left = target.place_mm[0] > person.place_mm[0] + rng.uniform(0, 400)
    return Pose(facing, "left" if left else "right", as_point(aim), float(points))


def _turned(vector: Array, axis: Array, degrees: float) -> Array:
    along, angle = axis * (axis @ vector), np.radians(degrees)
    turned: Array = along + (vector - along) * np.cos(angle)
    turned += np.cross(axis, vector) * np.sin(angle)
    return turned


def _ramp(time_s: float, knots_s: tuple[float, ...]) -> float:
    """Eases from 0 to 1 between the first two knots, and back between the last two."""
    start_s, up_s, down_s, end_s = knots_s
    rising, falling = (time_s - start_s) / (up_s - start_s), (end_s - time_s) / (end_s - down_s)
    share = max(min(rising, falling, 1), 0)
    return share * share * (3 - 2 * share)
