"""Simulated pointing gestures with known phases, as a skeleton or as a tracker's joints."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from deixis.contracts.tracker import Person
from deixis.cues.gestures import HANDS, skeleton_path, tracked_path
from deixis.cues.phases import phases_in
from deixis.cues.pointing import ARMS
from deixis.geometry import Joint
from deixis.samples import Box, Ray
from deixis.sessions import Body
from deixis_simulator import SimulatedOptions
from deixis_simulator.acts import DEPTH, EXO, invent
from deixis_simulator.person import SimulatedPerson

LENGTH_S = 6
PROFILES = {
    "minimum jerk": lambda share: share**3 * (10 - 15 * share + 6 * share**2),
    "smoothstep": lambda share: share**2 * (3 - 2 * share),
    "late peak": lambda share: share**3 * (4 - 3 * share),
}
"""The share of its way that the hand has gone, by the share of the movement's time."""


@dataclass
class Gesture:
    person: SimulatedPerson
    apex: object
    times_s: np.ndarray
    """Its onset, the start and end of its hold, and its end."""
    profile: str

    @classmethod
    def random(cls, rng):
        person = SimulatedPerson.at(rng.uniform(-120, 120), 2150, rng)
        apex = invent(SimulatedOptions(pointing=1), person, rng).apex
        lengths_s = rng.uniform([0.8, 0.4, 0.4, 0.4], [1.4, 1.0, 1.8, 1.0])
        return cls(person, apex, lengths_s.cumsum(), str(rng.choice(list(PROFILES))))

    def raised(self, time_s):
        return PROFILES[self.profile](np.interp(time_s, self.times_s, [0, 1, 1, 0]))

    def joints_mm(self, time_s, jitter_mm, rng):
        joints_mm = self.person.joints_mm(self.apex._replace(raised=self.raised(time_s)))
        return joints_mm + rng.normal(0, jitter_mm, joints_mm.shape)

    def body(self, time_s, jitter_mm, rng):
        joints_mm = DEPTH.in_frame(self.joints_mm(time_s, jitter_mm, rng)).astype(np.float32)
        return Body(1, joints_mm, np.zeros((32, 4), np.float32), np.full(32, 2, np.uint8))

    def tracked(self, time_s, jitter_mm, rng):
        """As the exo camera sees them. They count as pointing once the arm is half way up."""
        pixels = np.transpose(EXO.project(self.joints_mm(time_s, jitter_mm, rng))[:2])
        joints_px = {joint.name: tuple(pixels[joint]) for joint in Joint}
        ray = Ray(*joints_px["NOSE"], *joints_px[f"HANDTIP_{self.apex.arm.upper()}"])
        height_px = 1700 * EXO.focal_px / self.person.place_mm[1]
        box = Box(*pixels.min(0), *pixels.max(0))
        return Person(box, height_px, None, joints_px, ray if self.raised(time_s) > 0.5 else None)


def frames(show, fps, jitter_mm, rng):
    times_s = np.arange(rng.uniform(0, 1 / fps), LENGTH_S, 1 / fps)
    return [(round(time_s * 1e9), show(time_s, jitter_mm, rng)) for time_s in times_s]


def found_in(timed):
    """The gestures in timed bodies, or in a tracker's timed people."""
    if isinstance(timed[0][1], Person):
        paths = [tracked_path(timed, hand) for hand in HANDS]
    else:
        paths = [skeleton_path(timed, *side) for side in zip(HANDS, ARMS, strict=True)]
    return [each for path in paths for each in phases_in(path, 0, 10**12) if each.seen_times]


def trial(source, fps, jitter_mm, count, seed):
    """The share of gestures that are found whole, and the median errors of their four times."""
    rng, errors_s = np.random.default_rng(seed), []
    for _ in range(count):
        gesture = Gesture.random(rng)
        found = found_in(frames(getattr(gesture, source), fps, jitter_mm, rng))
        is_found = [each.hand for each in found] == [gesture.apex.arm]
        times_ns = found[0].times if is_found else [None] * 4
        times_s = np.array([np.inf if ns is None else ns / 1e9 for ns in times_ns])
        errors_s.append(abs(times_s - gesture.times_s))
    whole = [each for each in errors_s if np.isfinite(each).all()]
    return SimpleNamespace(median_s=np.median(whole, axis=0), whole=len(whole) / count)
