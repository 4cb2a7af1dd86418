from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from deixis.cues import gestures_of
from deixis.geometry import Joint
from deixis.plugins import Registry
from deixis.study import CueLabel, Phases
from deixis_simulator import SimulatedOptions
from deixis_simulator.acts import POINT_S, START_S
from deixis_simulator.script import Script
from tests.fakes.gestures import Gesture, found_in, frames, trial
from tests.fakes.reviewed import prepared
from tests.fakes.simulated import small_study


@pytest.fixture
def gesture():
    """Up from 1 s to 1.6 s, held until 3 s, and down at 3.6 s."""
    return replace(Gesture.random(np.random.default_rng(0)), times_s=np.array([1, 1.6, 3, 3.6]))


def bodies_of(gesture, fps=15):
    return frames(gesture.body, fps, 3, np.random.default_rng(0))


def in_s(phases):
    return [None if ns is None else pytest.approx(ns / 1e9, abs=0.15) for ns in phases.times]


@pytest.mark.parametrize(
    ("source", "fps", "jitter_mm", "whole"),
    # In a picture, a hand that moves straight at the camera shows no phases.
    [("body", 15, 0, 1), ("body", 15, 30, 1), ("tracked", 5, 0, 0.6)],
)
def test_simulated_gestures_are_timed_to_within_150_ms(source, fps, jitter_mm, whole):
    result = trial(source, fps, jitter_mm, count=11, seed=3)
    assert result.whole >= whole
    assert max(result.median_s) < 0.15


@pytest.mark.parametrize(
    ("hidden_s", "expected"),
    [
        ((0, 1.2), [[None, 1.6, 3, 3.6]]),
        ((0.8, 2), [[None, None, 3, 3.6]]),
        ((2.5, 9), [[1, 1.6, None, None]]),
        ((2, 2.7), [[1, 1.6, 3, 3.6]]),
        ((1.3, 3.3), []),
        ((0, 9), []),
    ],
)
def test_what_happens_while_the_arm_is_out_of_view_is_missing(gesture, hidden_s, expected):
    bodies = bodies_of(gesture)
    for time_ns, body in bodies:
        if hidden_s[0] <= time_ns / 1e9 < hidden_s[1]:
            body.confidence[[Joint.WRIST_LEFT, Joint.WRIST_RIGHT]] = 1  # only predicted
    assert list(map(in_s, found_in(bodies))) == expected


def test_a_slip_of_the_tracker_is_no_gesture_and_splits_none(gesture):
    bodies = bodies_of(gesture)
    (rest_ns, resting), (hold_ns, holding) = bodies[5], bodies[35]
    bodies[5], bodies[35] = (rest_ns, holding), (hold_ns, resting)
    assert list(map(in_s, found_in(bodies))) == [[1, 1.6, 3, 3.6]]


def test_two_gestures_of_one_hand_are_told_apart(gesture):
    again = [(ns + 4 * 10**9, body) for ns, body in bodies_of(gesture)]
    found = found_in([*bodies_of(gesture)[:59], *again])
    assert list(map(in_s, found)) == [[1, 1.6, 3, 3.6], [5, 5.6, 7, 7.6]]


def test_a_recorded_study_has_the_speakers_gestures_unless_a_person_says_otherwise(tmp_path):
    options = {"interactions": 5, "fps": 10, "pointing": 0.7, "bystanders": 1, "drops": 0}
    study = prepared(small_study(tmp_path, ["S01"], **options))
    script, timeline = (
        Script(SimulatedOptions(**options), "S01-01", "S01"),
        study.timeline("S01-01"),
    )
    apexes = [script.act(number).apex for number in range(5)]
    assert {apex.raised for apex in apexes} == {0, 1}
    for each, apex in zip(study.interactions, apexes, strict=True):
        true_s = [each.start_ns / 1e9 - START_S + time_s for time_s in POINT_S]
        found = [(phases.hand, in_s(phases)) for phases in gestures_of(timeline, each)]
        assert found == ([(apex.arm, true_s)] if apex.raised else [])

        corrected = (Phases("left", hold_start=each.start_ns),)
        assert gestures_of(timeline, replace(each, gestures=corrected)) == corrected
        nobody = CueLabel(timeline.anchor(each.canonical_ns[0]), "none")
        assert gestures_of(timeline, replace(each, cues=(nobody,))) == ()


@pytest.mark.slow
def test_the_phases_of_a_real_clip_are_those_that_its_frames_show(shared, pose_weights):
    """Model-labelled: his right hand rests until frame 4 and is out in frames 6 to 9. It then
    sweeps across the floor with pauses, and is still out in the last frame, 35."""
    tracker = Registry().part("tracker", "pose").build()
    files = sorted((shared / "pointing" / "rgbd" / "color").iterdir())
    frame_ns = 200_000_000  # the clip states no rate
    people = [(at * frame_ns, tracker.track(Image.open(file))[0]) for at, file in enumerate(files)]
    first, *_, last = found = found_in(people)
    assert {phases.hand for phases in found} == {"right"}
    assert np.divide(first.times[:3], frame_ns) == pytest.approx([4, 6, 9], abs=1)
    assert last.hold_start / frame_ns == pytest.approx(33, abs=1)
    assert (last.hold_end, last.end) == (None, None)
