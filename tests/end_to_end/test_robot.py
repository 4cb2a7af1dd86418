"""Real RGB-D frames of a person who points at a bowl, from a bag and over DDS on 127.0.0.1."""

import json
import math
import signal
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from types import SimpleNamespace

import numpy as np
import pytest

from deixis.contracts.transcriber import Transcriber, Transcript
from deixis.geometry import point_in_box
from deixis.live.loop import answer_live
from deixis.live.sensors import from_sensors
from deixis.live.sinks import Sinks
from deixis.predictions import Prediction
from deixis.samples import Box
from deixis.spec import load_spec
from tests.fakes.ros import (
    BOWL_PX,
    DOMAIN,
    START_NS,
    Messages,
    Pointing,
    Robot,
    Subscriber,
    write_bag,
)
from tests.fakes.talks import StandIn

S = 10**9
PATIENCE_S = 300
TRANSCRIBER = {"use": "faster-whisper", "model": "base", "language": "en"}
SPEC = {
    "record": {"sensors": {"robot": {"use": "ros2", "domain": DOMAIN, "timeout_s": 12}}},
    "prepare": {"transcriber": TRANSCRIBER},
    "live": {"frame": "base_link", "sinks": ["stdout", {"use": "ros2", "domain": DOMAIN}]},
}
make = Messages()


def pan(time_ns):
    """The head turns once in 8 s, which moves the bowl by 16 mm in 10 ms."""
    return 2 * math.pi * (time_ns % (8 * S)) / (8 * S)


def bowl_in_base_link_m(scene, time_ns):
    right, down, ahead = scene.bowl_mm / 1000
    x, y, angle = ahead + 0.1, -right, pan(time_ns)
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([x * cos - y * sin, x * sin + y * cos, 1.2 - down])


def published(scene, start_ns):
    mount = make.tf(0, "head", "optical", (0.1, 0, 0), (-0.5, 0.5, -0.5, 0.5))
    messages = [*scene.published(make, start_ns), ("/tf_static", start_ns, mount)]
    for at in range(start_ns + S // 50, start_ns + scene.LENGTH_S * S, S // 20):
        turn = 0, 0, math.sin(pan(at) / 2), math.cos(pan(at) / 2)
        messages.append(("/tf", at, make.tf(at, "base_link", "head", (0, 0, 1.2), turn)))
    return messages


@pytest.fixture
def scene(shared):
    return Pointing(shared)


@pytest.fixture
def subscriber(scene):
    robot = Robot(lambda start_ns: published(scene, start_ns), scene.LENGTH_S)
    with closing(Subscriber()) as subscriber, robot:
        yield subscriber


def check_point(scene, got):
    point = got["point"][0]
    stamp_ns = point.header.stamp.sec * S + point.header.stamp.nanosec
    found_m = np.array([point.point.x, point.point.y, point.point.z])
    assert point.header.frame_id == "base_link"
    assert np.linalg.norm(found_m - bowl_in_base_link_m(scene, stamp_ns)) < 0.04


def last_answers(subscriber):
    answers = [json.loads(each.data) for each in subscriber.got["answer"][-5:]]
    return [(each["text"], each["decision"], each["score"], each["notes"]) for each in answers]


class KnowsTheBowl(StandIn, Transcriber):
    """Stands in for the model and the transcriber."""

    def transcribe(self, clips):
        return [Transcript("give me that bowl")]

    def see(self, image, **_):
        return SimpleNamespace(picture=SimpleNamespace(width=image.shape[1], height=len(image)))

    def predict(self, sight, text, depth=None, camera=None, depth_camera=None, **_):
        point_mm = None if depth is None else point_in_box(BOWL_PX, depth, camera, depth_camera)
        return Prediction(box=Box(*BOWL_PX), score=0.9, decision="act", point_mm=point_mm)


@pytest.mark.dds
def test_topics_in_and_the_point_out_in_base_link(scene, subscriber):
    sections, deadline_s = load_spec(SPEC).sections, time.monotonic() + PATIENCE_S
    with from_sensors(sections.record) as feed:
        items = takewhile(
            lambda _: not subscriber.poll(0)["point"] and time.monotonic() < deadline_s, feed.items
        )
        with Sinks(sections.live, replace(feed, items=items)) as sinks:
            answer_live(sinks.feed, KnowsTheBowl(), KnowsTheBowl(), sinks.send)
    got = subscriber.poll()
    check_point(scene, got)
    size = next(each for each in got["detections"] if each.detections).detections[0].bbox.size
    assert (size.x, size.y) == pytest.approx((0.26, 0.18), abs=0.01)


@pytest.mark.slow
@pytest.mark.dds
def test_the_command_finds_the_bowl_with_real_weights(scene, subscriber, tmp_path):
    (spec := tmp_path / "robot.yaml").write_text(json.dumps(SPEC))
    deadline_s = time.monotonic() + PATIENCE_S
    with subprocess.Popen([sys.executable, "-m", "deixis", "live", spec]) as live:
        try:
            while not subscriber.poll()["point"]:
                assert live.poll() is None
                assert time.monotonic() < deadline_s, last_answers(subscriber)
        finally:
            live.send_signal(signal.SIGINT)
            try:
                live.wait(PATIENCE_S)
            finally:
                live.kill()
    assert live.returncode == 0
    check_point(scene, subscriber.got)


@pytest.mark.slow
def test_a_bag_goes_from_import_to_an_answer_with_a_3d_point(scene, cli, tmp_path):
    bag, session = write_bag(tmp_path / "take", published(scene, START_NS)), tmp_path / "session"
    assert cli("import", bag, "--to", session, "--participant", "P01").code == 0
    spec = tmp_path / "robot.yaml"
    spec.write_text(json.dumps({"prepare": SPEC["prepare"], "live": {"frame": "base_link"}}))
    done = cli("live", spec, "--replay", session, "--fast")
    (answer,) = map(json.loads, done.out.splitlines())
    assert "bowl" in answer["text"].lower()
    assert Box(*answer["box"]).iou(Box(*BOWL_PX)) > 0.5
    expected_mm = 1000 * bowl_in_base_link_m(scene, answer["stamp_ns"])
    assert math.dist(answer["point_mm"], expected_mm) < 40
