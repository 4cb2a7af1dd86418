"""`deixis live` and a robot on Fast DDS, over 127.0.0.1. Stand-ins take the place of weights."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, Queue
from subprocess import PIPE
from threading import Thread

import numpy as np
import pytest

from deixis.testing.sink import ANSWER, VIEW
from deixis_ros import SinkOptions
from deixis_ros.sink import Ros2Sink
from tests.conftest import lacking
from tests.fakes import ros
from tests.fakes.squares_plugin import OPTIONS
from tests.fakes.talks import RIGHT, ROW_PX, table

pytestmark = [pytest.mark.dds, pytest.mark.slow]

PATIENCE_S = 120
DOMAIN = ros.DOMAIN + 100
"""Of its own, because a robot that was killed stays among the discovered for a while."""
SCENE = table().repeat(4, 0).repeat(4, 1)
TOPICS = ["/camera/color/image_raw", "/camera/aligned_depth_to_color/image_raw"]
SENSOR = {"use": "ros2", "domain": DOMAIN, "timeout_s": 60, "topics": TOPICS}
SPEC = {
    "record": {"sensors": {"robot": SENSOR | {"text_topic": "/speech"}}, "start_timeout_s": 120},
    "live": {"sinks": [{"use": "ros2", "domain": DOMAIN}], "reply_s": 50},
}


@pytest.fixture(scope="module")
def built(program, pytestconfig, tmp_path_factory):
    if not Path("/usr/include/fastdds").is_dir():
        lacking("libfastrtps-dev")
    source = pytestconfig.rootpath / "tests/fakes/fast_dds_robot.cpp"
    built = tmp_path_factory.mktemp("fast_dds") / "robot"
    libraries = "-lfastrtps", "-lfastcdr", "-lpthread"
    subprocess.run([program("g++"), "-std=c++17", source, *libraries, "-o", built], check=True)
    return built


@pytest.fixture
def robot(built, tmp_path):
    SCENE.tofile(tmp_path / "colour")
    np.where(SCENE.max(2) < 40, 1000, 1200).astype("<u2").tofile(tmp_path / "depth")
    with running(built, str(DOMAIN), tmp_path / "colour", tmp_path / "depth", stdout=PIPE) as robot:
        yield robot


@contextmanager
def running(*command, **pipes):
    with subprocess.Popen(command, stdin=PIPE, text=True, bufsize=1, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def test_images_and_text_go_in_and_the_mask_the_cloud_and_the_point_come_out(robot, tmp_path):
    (spec := tmp_path / "robot.yaml").write_text(json.dumps(SPEC))
    lines, got = Queue(), {}
    Thread(target=lambda: [*map(lines.put, robot.stdout)], daemon=True).start()

    def hear(topics, patience_s=PATIENCE_S):
        while not topics <= got.keys():
            message = json.loads(lines.get(timeout=patience_s))
            got[message.pop("topic")] = message

    with running(sys.executable, "-m", "deixis", "live", spec, *OPTIONS, stderr=PIPE) as live:
        assert any("Listening" in line for line in live.stderr)
        for _ in range(PATIENCE_S // 2):  # until the sensor has started and had a frame
            print("give me the square", file=robot.stdin)
            with suppress(Empty):
                hear({"question"}, 2)
                break
        assert got.keys() <= {"question", "intent"}
        print("the right one", file=robot.stdin)
        hear({"point", "cloud", "mask", "object_id", "intent"})

        live.send_signal(signal.SIGINT)
        assert live.wait(PATIENCE_S) == 0

    expected_m = {"x": (4 * RIGHT - 320) / 500, "y": (4 * ROW_PX - 240) / 500, "z": 1}
    for name in ("point", "cloud"):
        assert {axis: got[name][axis] for axis in "xyz"} == pytest.approx(expected_m, abs=0.005)
        assert (got[name]["frame"], got[name]["stamp_ns"]) == ("optical", got["mask"]["stamp_ns"])
    mask = [got["mask"][key] for key in ("width", "height", "encoding", "area_px")]
    assert mask == [640, 480, "mono8", 64 * 64]
    assert (got["intent"]["data"], got["object_id"]["data"] > 0) == ("request", True)


def test_the_sink_closes_although_a_subscriber_has_died(robot):
    sink, heard = Ros2Sink(SinkOptions(domain=DOMAIN)), []
    sink.open(VIEW)
    Thread(target=lambda: heard.append(robot.stdout.readline()), daemon=True).start()
    for _ in range(10 * PATIENCE_S):  # until the two have found each other
        sink.send(ANSWER)
        time.sleep(0.1)
        if heard:
            break
    robot.kill()
    robot.wait()
    sink.send(ANSWER)  # nobody will acknowledge this
    sink.close()
    assert json.loads(heard[0])["x"] == 1.2
