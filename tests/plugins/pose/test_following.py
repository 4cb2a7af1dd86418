"""The real clip of a seated man who points, followed from frame to frame."""

import math

import pytest
from PIL import Image

from deixis.cues.observations import Observations, TrackedFrame
from deixis_pose import PoseOptions
from deixis_pose.networks import Network
from deixis_pose.tracker import PoseTracker

FRAME_NS = 200_000_000
AT_REST, POINTING, AT_THE_BOWL = range(4), range(18, 33), range(27, 33)
"""Model-labelled frames."""


@pytest.fixture(scope="module")
def tracker(pose_weights):
    return PoseTracker(PoseOptions(weights=pose_weights))


@pytest.fixture(scope="module")
def clip(shared):
    return list(map(Image.open, sorted((shared / "pointing/rgbd/color").iterdir())))


def followed(tracker, frames):
    return list(tracker.follow((n * FRAME_NS, frame) for n, frame in enumerate(frames)))


def test_the_gesture_and_its_apex_are_found_and_rest_gives_no_ray(tracker, clip):
    people = followed(tracker, clip)
    frames = [TrackedFrame(n * FRAME_NS, each) for n, each in enumerate(people)]
    observed = Observations(clip[0].size, tracked=frames)
    with_a_ray = {time_ns // FRAME_NS for time_ns, cues in observed.rays() if cues.rays}
    assert with_a_ray.isdisjoint(AT_REST)
    assert with_a_ray.issuperset(POINTING)
    assert observed.apex_ns() // FRAME_NS in AT_THE_BOWL
    [searched] = tracker.track(clip[30])
    assert math.dist(people[30][0].pointing[2:4], searched.pointing[2:4]) < 8


def test_someone_who_comes_or_goes_is_noticed_in_that_frame(tracker, clip):
    empty = clip[30].copy()
    empty.paste("gray", (60, 0, 460, 400))
    people = followed(tracker, [empty, empty, clip[30], empty])
    assert list(map(len, people)) == [0, 0, 1, 0]


def test_a_second_person_is_noticed_while_the_first_is_followed(tracker, clip):
    alone = Image.new("RGB", (1280, 480), "gray")
    alone.paste(clip[0], (0, 0))
    together = alone.copy()
    together.paste(clip[30], (640, 0))
    people = followed(tracker, [alone, alone, together])
    assert [sum(person.has_body for person in each) for each in people] == [1, 1, 2]


def test_no_network_runs_on_a_frame_in_which_nothing_has_changed(tracker, clip, monkeypatch):
    people = tracker.follow([(0, clip[30]), (FRAME_NS, clip[30])])
    first = next(people)
    monkeypatch.delattr(Network, "__call__")
    assert next(people) == first
