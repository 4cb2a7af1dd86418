"""Over real DDS on 127.0.0.1. No real ROS node takes part."""

import json
from contextlib import closing
from dataclasses import replace

import pytest

from deixis.testing.sink import ANSWER, ANSWERS, VIEW, check_sink
from deixis_ros import SinkOptions
from deixis_ros.sink import Ros2Sink
from tests.fakes.ros import DOMAIN, Subscriber

pytestmark = pytest.mark.dds


def xyz(vector):
    return vector.x, vector.y, vector.z


def test_answers_are_standard_messages_in_metres():
    with closing(Subscriber()) as robot:
        check_sink(lambda: Ros2Sink(SinkOptions(domain=DOMAIN)))
        got = robot.poll()
    assert [json.loads(each.data) for each in got["answer"]] == ANSWERS
    assert [each.data for each in got["question"]] == ["The left one or the right one?"]
    (point,) = got["point"]  # none for the doubt, nor for those without depth
    stamp = point.header.stamp
    assert (stamp.sec, stamp.nanosec) == (1_700_000_000, 123_456_789)
    assert (point.header.frame_id, xyz(point.point)) == ("base_link", (1.2, 0.3, 0.75))
    assert [len(each.detections) for each in got["detections"]] == [2, 2, 0, 0]
    other = got["detections"][0].detections[1]
    assert (other.id, other.results[0].hypothesis.score) == ("1", 0.1)
    assert (xyz(other.bbox.center.position), xyz(other.bbox.size)) == (
        (1.25, -0.2, 0.75),
        (0.07, 0.12, 0.07),
    )


def test_a_camera_with_a_clock_of_its_own_is_stamped_by_the_wall_clock():
    with closing(Subscriber()) as robot, closing(Ros2Sink(SinkOptions(domain=DOMAIN))) as sink:
        sink.open(replace(VIEW, details={}))
        sink.send(ANSWER | {"stamp_ns": 65_000_000})
        assert robot.poll()["point"][0].header.stamp.sec == 1_700_000_000
