"""The example plugin, which isn't installed with the workspace, on 127.0.0.1."""

import json
import socket
import subprocess
import sys
from contextlib import closing
from importlib import import_module
from pathlib import Path
from threading import Event, Thread

import numpy as np
import pytest

import deixis
from deixis.contracts.sensor import Alarm, Take

EXAMPLE = Path(__file__).parents[2] / "examples/robot-pose"
PLUGIN = EXAMPLE / "src/deixis_robot_pose/__init__.py"
TAKE = Take("P01-01", "P01", "base")


@pytest.fixture
def port(monkeypatch):
    for folder in (EXAMPLE, EXAMPLE / "src"):
        monkeypatch.syspath_prepend(folder)
    with socket.socket(type=socket.SOCK_DGRAM) as spare:
        spare.bind(("127.0.0.1", 0))
        return spare.getsockname()[1]


def sensor(port):
    module = import_module("deixis_robot_pose.sensor")
    return closing(module.RobotPose(module.PoseOptions(port=port)))


def heard(port, datagrams):
    with sensor(port) as listener, socket.socket(type=socket.SOCK_DGRAM) as robot:
        listener.open(TAKE)
        for datagram in datagrams:
            robot.sendto(datagram, ("127.0.0.1", port))
        return [reading for _ in datagrams for reading in listener.read()]


def pose(time_ns, position_m=(1, 2, 3)):
    fields = {"time_ns": time_ns, "position_m": position_m, "orientation_xyzw": (0, 0, 0, 1)}
    return json.dumps(fields).encode()


def test_its_own_tests_pass():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    subprocess.run(command, cwd=EXAMPLE, check=True)


def test_a_recorded_pose_is_placed_on_the_hosts_clock(cli, port, tmp_path):
    spec = tmp_path / "pipeline.yaml"
    spec.write_text((EXAMPLE / "pipeline.yaml").read_text().replace("9870", str(port)))
    stopped = Event()
    Thread(target=import_module("pretend_robot").drive, args=(port, stopped)).start()
    try:
        result = cli("record", spec, "--participant", "P01", "--seconds", 2, "--plugin", PLUGIN)
    finally:
        stopped.set()
    assert result.code == ("The take has problems" in result.out), result.err

    track = deixis.run(spec, plugins=[PLUGIN]).study.timeline("P01-01")["base.pose"]
    assert len(track.order) == len(track.stream) > 5
    assert abs(np.median(track.times_ns - track.stream.arrivals_ns)) < 1e9
    assert np.linalg.norm(track.stream[0].data["position_m"]) == pytest.approx(1)


def test_what_is_not_a_pose_is_skipped_and_reported_once(port):
    faults = [b"\xff", b"[]", pose(1, (1, 2)), pose(2**63), pose(1, (float("nan"), 0, 0))]
    alarm, item = heard(port, [*faults, pose(5)])
    assert isinstance(alarm, Alarm)
    assert (item.time_ns, item.data["position_m"]) == (5, (1, 2, 3))


def test_a_late_datagram_is_dropped_but_a_clock_step_is_kept(port):
    sent_ms = [5000, 5100, 5050, 5100, 5150, 0, 50]
    items = heard(port, [pose(time_ms * 10**6) for time_ms in sent_ms])
    assert [item.time_ns // 10**6 for item in items] == [5000, 5100, 5150, 0, 50]


def test_a_port_in_use_is_the_operators_to_fix(port):
    with sensor(port) as first, sensor(port) as second:
        first.open(TAKE)
        with pytest.raises(deixis.InputError, match=str(port)):
            second.open(TAKE)
