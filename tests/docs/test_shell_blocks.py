"""Runs each page's `sh` blocks, in order, in a copy of a folder where the quickstart has run.

The folder holds `demo/`, `examples/`, and the photo and videos that the tutorials start from.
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


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory, shared, program):
    """A photo of someone pointing, and two videos of one talk that start a second apart."""
    folder = tmp_path_factory.mktemp("reader")
    shutil.copy(shared / "pointing/rgbd/color/00030.jpg", folder / "photo.jpg")
    speech = sorted((shared / "speech").glob("*.flac"))[:4]
    talk = "".join(f"[{n}]apad=pad_dur=2[s{n}];" for n in range(1, 5))
    talk += "[s1][s2][s3][s4]concat=n=4:v=0:a=1[talk]"
    command = [program("ffmpeg"), "-v", "error", "-loop", "1", "-framerate", "1", "-i", "photo.jpg"]
    command += [word for file in speech for word in ("-i", file)]
    command += ["-filter_complex", talk, "-map", "0:v", "-map", "[talk]", "-t", "20"]
    for name, start_s in (("front.mp4", "0"), ("side.mp4", "1")):
        subprocess.run([*command, "-ss", start_s, name], cwd=folder, check=True)
    return folder


@pytest.mark.slow
@each_page
def test_its_blocks_run(page, quickstart, readers_files, pose_weights, tmp_path):
    script = script_of(page)
    assert not installs(script)
    folder = tmp_path / "work"
    shutil.copytree(readers_files, folder)
    shutil.copytree(quickstart, folder / "demo")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shell(script, folder)
    shutil.rmtree(folder)
