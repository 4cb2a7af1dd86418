"""The tracker's weights: which arm points, and which reading of it is the truest.

No arm is labelled. Where someone points, the rays must explain where the target lies, and
elsewhere no arm may point.
"""

from dataclasses import dataclass

import torch

from deixis.cues.weights import weighted
from deixis_heads.select.pointing import aim_of, log_odds, misses
from deixis_pose.gestures import Arm
from tests.benchmarks.fitting.solving import AGAINST, EITHER, FOR, columns, shares, solve

TRACKER = {
    "arm": {
        **dict.fromkeys(("lone_hand", "body"), EITHER),
        **dict.fromkeys(("index_alone", "looks_along_closed_hand"), FOR),
        **dict.fromkeys(("lift", "lift_over_other"), FOR),
        **dict.fromkeys(("bend", "forearm_up", "open_and_steep", "hidden_wrist"), AGAINST),
    },
    "source": {"forearm": AGAINST, "hand": AGAINST, "finger_length": FOR, "sight_line_length": FOR},
}
OUTLINE = {"outline": {"constant": EITHER, "slender": FOR}}
SIGNS = {"arm": TRACKER, "outline": OUTLINE}
MISSED = 0.1
"""The odds that someone points, and the tracker has not found the arm."""


@dataclass(frozen=True)
class Case:
    group: str
    arms: list
    target: tuple | None


def fit_tracker(scenes):
    _fit(_cases(scenes, lambda it: [arm for figure in it.figures for arm in figure.arms]), "arm")


def fit_outline(scenes):
    outlined = [scene for scene in scenes if scene.arm]
    _fit(_cases(outlined, lambda it: [Arm(it.arm.signs, {it.arm.ray: {}})]), "outline")


def _cases(scenes, arms_of):
    """One for each image."""
    images = {(scene.name, scene.copy): scene for scene in scenes}.values()
    return [Case(it.source, arms_of(it), it.sample.box if it.points else None) for it in images]


def _odds_of_the_miss(ray, target):
    if target is None:
        return 0.0
    errors = misses(torch.tensor([ray[:4]]), torch.tensor([[target]]))
    return float(log_odds(*errors, torch.tensor(aim_of(ray.source))).exp())


def _fit(cases, part):
    cases = [case for case in cases if case.arms]
    arms = [(number, arm) for number, case in enumerate(cases) for arm in case.arms]
    rays = [(number, ray) for number, (_, arm) in enumerate(arms) for ray in arm.rays]
    case_of_arm, arm_of_ray = (torch.tensor([each[0] for each in row]) for row in (arms, rays))
    arm_signs = columns([arm.signs for _, arm in arms])
    ray_signs = columns([arms[number][1].rays[ray] for number, ray in rays])
    fits = torch.tensor([_odds_of_the_miss(ray, cases[arms[n][0]].target) for n, ray in rays])
    points = torch.tensor([case.target is not None for case in cases])
    weights = shares([(case.group, case.target is None) for case in cases])

    def per_arm(values):
        return torch.zeros(len(arms)).index_add(0, arm_of_ray, values)

    def per_case(values):
        return torch.zeros(len(cases)).index_add(0, case_of_arm, values)

    def loss():
        odds = weighted(part, arm_signs).exp()
        sources = (torch.zeros(len(rays)) + weighted("source", ray_signs)).exp()
        explained = per_case(odds * per_arm(sources * fits) / per_arm(sources))
        likelihood = torch.where(points, explained + MISSED, 1) / (1 + per_case(odds))
        return -weights @ likelihood.log()

    solve(SIGNS[part], loss, spread=2)
