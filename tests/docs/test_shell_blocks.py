"""Runs each page's `sh` blocks, in order, in a copy of a folder where the quickstart has run.

The folder holds `demo/` and `examples/`.
"""

import os
import re
import shutil
import subprocess
import sysconfig

import pytest

from tests.docs.pages import MANUAL, ROOT

each_page = pytest.mark.parametrize("page", [page for page in MANUAL if page.blocks("sh")], ids=str)


def installs(script):
    return re.search(r"\b(pip3? (un)?install|uv (sync|add|pip)|apt(-get)? install)\b", script)


def shell(script, folder):
    done = subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1800,
    )
    assert done.returncode == 0, done.stdout[-4000:]


def script_of(page):
    return "".join(text for _, text in page.blocks("sh"))


@each_page
def test_no_block_changes_the_environment(page):
    assert not installs(script_of(page)), "put installation in a `console` block"


@pytest.mark.slow
@each_page
def test_its_blocks_run(page, quickstart, tmp_path):
    script = script_of(page)
    assert not installs(script)
    folder = tmp_path / "work"
    shutil.copytree(quickstart, folder / "demo")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shell(script, folder)
    shutil.rmtree(folder)
