"""Starts the tests marked `dds`, in a network namespace that has only 127.0.0.1."""

import json
import subprocess
import sys

import pytest

from tests.conftest import lacking
from tests.end_to_end.test_robot import TRANSCRIBER
from tests.fakes.loopback import UNSHARE

FILES = ("tests/plugins/ros", "tests/end_to_end/test_robot.py")


@pytest.fixture
def run_isolated(program, pytestconfig):
    if subprocess.run([program(UNSHARE[0]), *UNSHARE[1:], "true"]).returncode:
        lacking("the right to make a network namespace")

    def run(marks):
        command = [sys.executable, "-m", "tests.fakes.loopback", "-m", marks, *FILES]
        assert subprocess.run(command, cwd=pytestconfig.rootpath).returncode == 0

    return run


def test_over_dds(run_isolated):
    run_isolated("dds and not slow")


@pytest.mark.slow
def test_over_dds_with_real_weights(run_isolated, cli, tmp_path):
    spec = tmp_path / "weights.yaml"
    spec.write_text(json.dumps({"prepare": {"transcriber": TRANSCRIBER}, "model": "ready"}))
    assert cli("fetch", spec).code == 0
    run_isolated("dds and slow")
