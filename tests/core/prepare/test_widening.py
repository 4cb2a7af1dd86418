from dataclasses import replace

import numpy as np
import pytest

from deixis.prepare.widening import widened
from deixis.study import Edit, Interaction, Label
from deixis.study.editing import Editor
from tests.fakes.gestures import Gesture
from tests.fakes.reviewed import prepared
from tests.fakes.simulated import small_study

RIG = {"interactions": 2, "fps": 5, "pointing": 1, "drops": 0}
NO_TRANSCRIBER = "executor: {workers: 1}\nprepare:\n  transcriber: null\n"


@pytest.fixture(scope="module")
def timeline(tmp_path_factory):
    """Two simulated gestures: from 0.6 s to 2.9 s, and from 4.8 s to 7.1 s."""
    spec = small_study(tmp_path_factory.mktemp("study"), ["S01"], **RIG)
    return prepared(spec).timeline("S01-01")


def cut(timeline, *spans_s):
    zero_ns = timeline["rig.marks"].times_ns[0] - 250_000_000
    return [
        Interaction(f"i{number}", "S01-01", "S01", *(int(zero_ns + s * 1e9) for s in span_s))
        for number, span_s in enumerate(spans_s)
    ]


def assert_spans(timeline, found, *spans_s):
    for each, expected in zip(found, cut(timeline, *spans_s), strict=True):
        assert each.start_ns == pytest.approx(expected.start_ns, abs=2e8)
        assert each.end_ns == pytest.approx(expected.end_ns, abs=2e8)


def test_bounds_grow_to_the_gesture_but_not_past_a_neighbour(timeline):
    narrow = cut(timeline, (1.3, 2), (2.5, 3.5), (5.5, 8))
    found = widened(narrow, timeline, Editor(timeline, {}, narrow), None)
    assert_spans(timeline, found, (0.5, 2.5), (2.5, 3.5), (4.7, 8))


def test_an_acceptance_covers_no_more_time_than_was_shown(timeline):
    narrow = cut(timeline, (1.3, 2), (5.5, 6))
    shown = [narrow[0], widened(narrow, timeline, Editor(timeline, {}, narrow), None)[1]]
    labels = {
        each.id: Label(
            seen=(timeline.anchor(each.start_ns), timeline.anchor(each.end_ns)),
            status=Edit("accepted"),
        )
        for each in shown
    }
    found = widened(narrow, timeline, Editor(timeline, labels, narrow), None)
    assert found == shown
    assert all(each.accepted for each in Editor(timeline, labels, found).interactions())


def test_video_is_tracked_beyond_the_bounds_only_as_far_as_the_gesture_goes(tmp_path):
    spec = small_study(tmp_path, ["S01"], streams=["exo.color", "marks"], **RIG)
    spec.write_text(NO_TRANSCRIBER + "  tracker: null\n")
    timeline, rng = prepared(spec).timeline("S01-01"), np.random.default_rng(0)
    video, [zero] = timeline["exo.color"], cut(timeline, (0, 0))
    gesture = Gesture.random(rng)
    sideways = gesture.apex._replace(aim=(-0.8, -0.6, 0), arm="right")
    gesture = replace(gesture, apex=sideways, times_s=np.array([2, 2.6, 4, 4.6]))

    def track(interactions):
        spans = (video.between(each.start_ns, each.end_ns) for each in interactions)
        times_s = {int(i): (video.times_ns[i] - zero.start_ns) / 1e9 for s in spans for i in s}
        return {video.name: {i: [gesture.tracked(s, 0, rng)] for i, s in times_s.items()}}

    narrow = cut(timeline, (2.8, 3.8), (7, 8))
    timeline.people = track(narrow)
    found = widened(narrow, timeline, Editor(timeline, {}, narrow), track)
    assert_spans(timeline, found, (1.9, 4.7), (7, 8))
    assert len(timeline.people[video.name]) <= 5 * (1 + 1 + 2 * 1.8)
