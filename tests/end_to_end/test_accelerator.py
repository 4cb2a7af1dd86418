"""CI has no GPU, so the tests of what runs on one are run again on a simulated accelerator."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RERUN = ("plugins/owlvit/test_owlvit.py", "plugins/sam", "core/inference/test_model.py")


@pytest.mark.slow
def test_no_tensor_is_left_behind_on_the_cpu():
    chosen = ["-m", "", *(f"tests/{each}" for each in RERUN)]
    command = [sys.executable, "-m", "pytest", "-p", "tests.fakes.accelerator", "-s", *chosen]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Running on sim:0" in done.stderr
