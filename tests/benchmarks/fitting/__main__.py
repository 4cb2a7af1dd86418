"""Fits the tracker's and the scorer's weights, writes them, and scores them on unseen people.

    python -m tests.benchmarks.fitting [FOLDER]

The weights go to core/src/deixis/cues/fitted.py. FOLDER keeps the encoded images for the next run.
The scores come from further fits, each without one group of photos, which the ready model then
answers through `predict`. The labels of `pointing` and `gestures` are model-labelled.

The candidates and masks that all the fits learn from are collected once, along the rays of the
present weights. So a left-out group has a say in which those are, though in no weight.
"""

import sys
import tempfile

from tests.benchmarks.fitting import (
    arms,
    colours,
    confidence,
    presence,
    scorer,
    scores,
    storing,
    yourefit,
)
from tests.benchmarks.fitting.scenes import collect, ready_model

LEFT_OUT = (
    ("table", "tabletop_0"),
    ("open_hand", "sign", "tabletop_1"),
    ("close_up", "tabletop_2"),
    ("ego", "tabletop_3"),
    ("cubes", "signal", "tabletop_4"),
    ("floor", "grasp"),
)
"""Each fold leaves out these groups, with their copies and the photos where those people rest."""


def fit(scenes):
    present = [scene for scene in scenes if not scene.is_absent]
    arms.fit_tracker(present)
    arms.fit_outline(present)
    scorer.fit_words(present)
    scorer.fit_gestures(present)
    confidence.fit_gesture(present)
    confidence.fit_presence(scenes)


def fit_and_score(scenes, folder):
    refcoco = [scene for scene in scenes if scene.group == "refcoco"]
    yourefit.fit()
    colours.fit(refcoco)
    presence.fit(refcoco)
    fit(scenes)
    storing.write()
    answers = []
    for groups in LEFT_OUT:
        fit([scene for scene in scenes if scene.group not in groups])
        answers += scores.answers(ready_model(folder), groups)
    scores.report(answers)
    return answers


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = sys.argv[1] if len(sys.argv) > 1 else scratch
        fit_and_score(list(collect(ready_model(folder))), folder)
