"""The weights that say whether a gesture is one, and how it confirms a name."""

import torch

from deixis_heads import SelectOptions
from deixis_heads.select import confidence
from deixis_heads.select.usable import usable
from tests.benchmarks.fitting.scorer import batch_of, odds_of
from tests.benchmarks.fitting.solving import EITHER, FOR, logistic, shares

FALSE_GESTURE_COST = 4
"""Acting on a reach is worse than asking about a gesture, so it counts this many times."""


def _rows(scenes):
    """For each scene: its cues, each box's chance, each ray's, the reading and the presence."""
    batch = batch_of(scenes)
    _, odds = odds_of(batch)
    chances = odds.chances
    by_ray = map(torch.matmul, odds.cues.by_ray, chances)
    cues = map(usable, batch.samples)
    return zip(cues, chances, by_ray, odds.readings, odds.presence, strict=True)


def fit_gesture(scenes):
    """On "that one" alone, since there it decides whether a robot moves."""
    scenes = [it for it in scenes if it.sample.text == "that one" and it.cues().possible_rays]
    rows = [confidence.gesture_signs(cues, by_ray) for cues, _, by_ray, *_ in _rows(scenes)]
    signs = {"constant": EITHER, "by_look": FOR, "by_scene": FOR}
    weights = shares([(scene.group, scene.points) for scene in scenes])
    truths = [scene.points for scene in scenes]
    weights = weights * torch.where(torch.tensor(truths), 1, FALSE_GESTURE_COST)
    logistic("gesture", signs, rows, truths, weights)


def fit_presence(scenes):
    """On gestures with the right name, and with that of something that isn't there."""
    scenes = [scene for scene in scenes if scene.points and scene.sample.text != "that one"]
    rows, offsets = [], []
    for cues, chances, by_ray, reading, presence in _rows(scenes):
        reading = confidence.with_gesture(reading, cues, by_ray)
        rows.append(confidence.presence_signs(reading, chances))
        offsets.append(presence)
    truths = [scene.sample.box is not None for scene in scenes]
    weights = shares([(scene.group, truth) for scene, truth in zip(scenes, truths, strict=True)])
    weights = weights * torch.where(torch.tensor(truths), 1, SelectOptions().mismatches)
    logistic("presence", {"indicated": FOR}, rows, truths, weights, torch.stack(offsets))
