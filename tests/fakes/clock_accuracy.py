"""Records a simulated rig with faulty clocks, and compares each frame's time with the truth."""

from typing import NamedTuple

import numpy as np

import deixis
from deixis_simulator.rig import VIRTUAL_START_NS
from deixis_simulator.script import PERIOD_NS
from tests.fakes.simulated import record_session

RIG = {"light": True, "labels": False, "fps": 5, "drift_ppm": 400, "delay_ms": (2, 30)}
VIEWS = {"ego.scene": ("probes", 1), "exo.color": ("arrivals", 5)}
"""The evidence that each is known by, and its target in ms."""
AROUND_STEP_NS = 3 * 10**9


class Accuracy(NamedTuple):
    method: str
    worst_ms: float
    around_step_ms: float
    reported_ms: float
    moments: int
    ties: int
    """Canonical frames that aren't the nearest, but are as near within the target error."""
    wrong: int


def measure(folder, minutes=60, step_ms=-250, seed=0):
    count = int(np.ceil(minutes * 60e9 / PERIOD_NS))
    options = {"streams": [*VIEWS, "marks"], "interactions": count, "step_ms": step_ms}
    path, script = record_session(folder / "sessions", seed=seed, **RIG, **options)
    (folder / "spec.yaml").write_text("prepare: {transcriber: null}")
    study = deixis.run(folder / "spec.yaml").study
    moments_ns = [ns for each in study.interactions for ns in each.canonical_ns]
    true_moments_ns = [script.marks_ns(n)["canonical"] for n in range(count)]
    for view, (_, target_ms) in VIEWS.items():
        track, true_ns = study.timeline(path.name)[view], script.samples_ns(view)
        errors_ms = np.abs(track.times_ns - VIRTUAL_START_NS - true_ns) / 1e6
        around = np.abs(true_ns - script.duration_ns // 2) <= AROUND_STEP_NS
        further_ms = np.array(
            [
                (abs(true_ns[track.nearest(ns, None)] - truth) - np.abs(true_ns - truth).min())
                / 1e6
                for ns, truth in zip(moments_ns, true_moments_ns, strict=True)
            ]
        )
        wrong = int(np.sum(further_ms > 2 * target_ms))
        clock = study.sessions[path.name].clocks[track.stream.clock]
        errors = errors_ms[~around].max(), errors_ms[around].max(), clock["error_ns"] / 1e6
        ties = np.count_nonzero(further_ms) - wrong
        yield view, Accuracy(clock["method"], *errors, count, ties, wrong)
