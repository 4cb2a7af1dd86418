"""Over real DDS on 127.0.0.1. No real ROS node takes part."""

import json
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from deixis.samples.masks import to_rle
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


MASK = np.arange(48 * 64).reshape(48, 64) % 7 == 0
CUP = ANSWER | {
    "role": "object",
    "intent": "request",
    "object_id": 3,
    "mask": to_rle(MASK),
    "points_mm": [[1200, 300, 750], [1210, 310, 760]],
}
SPOT = ANSWER | {"role": "destination", "box": None, "point_mm": [500, 0, 700]}
MOVING = ("point", "cloud", "mask", "object_id", "destination")


def sent(*answers):
    with closing(Subscriber()) as robot, closing(Ros2Sink(SinkOptions(domain=DOMAIN))) as sink:
        sink.open(VIEW)
        for answer in answers:
            sink.send(answer)
        return robot.poll()


def test_an_object_has_its_mask_cloud_and_id_and_a_destination_its_point():
    got = sent(CUP | {"references": [CUP, SPOT]})
    (point,), (cloud,), (mask,), (object_id,), (destination,) = (got[name] for name in MOVING)
    assert (xyz(point.point), xyz(destination.point)) == ((1.2, 0.3, 0.75), (0.5, 0, 0.7))
    assert (object_id.data, got["intent"][0].data) == (3, "request")
    assert (mask.header.frame_id, cloud.header.frame_id) == ("camera_optical", "base_link")
    assert np.array_equal(mask.data.reshape(mask.height, mask.step), 255 * MASK)
    assert cloud.data.view("<f4").tolist() == pytest.approx([1.2, 0.3, 0.75, 1.21, 0.31, 0.76])
    assert "points_mm" not in got["answer"][0].data


@pytest.mark.parametrize("decision", ["none", "ask", "absent", None])
def test_nothing_that_a_robot_would_move_to_is_published_without_act(decision):
    got = sent(CUP | {"decision": decision, "intent": "prohibition", "references": [CUP, SPOT]})
    assert [name for name in MOVING if got[name]] == []
    assert (got["intent"][0].data, len(got["answer"])) == ("prohibition", 1)
