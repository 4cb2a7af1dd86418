"""Deixis in a fresh environment, by pip: the default from Git, and then everything from wheels."""

import json
import os

import pytest

from deixis.plugins import Registry

pytestmark = pytest.mark.slow

EVERYTHING = {(each.kind, each.component.name, each.distribution) for each in Registry()}

# The quickstart's own models, on the least data that has three splits.
SMALL = (
    "--set record.sensors.rig.interactions=1 --set 'record.participants=[S01, S04, S05]' "
    "--set train.epochs=1"
)


EXTRAS = {"dask", "kinect", "pupil", "realsense", "rerun", "ros"}
THEIR_LIBRARIES = (
    "cyclonedds",
    "distributed",
    "pykinect",
    "pupil",
    "pyrealsense",
    "rerun",
    "rosbags",
)
BY_DEFAULT = {each for each in EVERYTHING if each[2].removeprefix("deixis-") not in EXTRAS}

# Every library is there already, so pip needs no index, and none of this machine's settings.
PIP_INSTALL = f"PIP_CONFIG_FILE={os.devnull} pip install --no-index --no-build-isolation"


@pytest.fixture(scope="module", params=["git", "wheels"])
def installed(request, fresh, repository):
    packages = [repository / "core", *repository.glob("plugins/*")]
    if request.param == "git":
        fresh.add_libraries(each for each in packages if each.name not in EXTRAS)
        fresh.install(f"{PIP_INSTALL} git+{repository.as_uri()}")
    else:
        fresh.add_libraries(packages)
        fresh.install(f"{PIP_INSTALL} {request.getfixturevalue('wheels')}/*.whl")
    yield request.param
    fresh.run("uv pip uninstall deixis " + " ".join(f"deixis-{each.name}" for each in packages))


def test_it_has_its_components_and_no_conflict(fresh, installed):
    frozen = fresh.run("pip freeze").stdout
    if installed == "git":
        assert fresh.components() == BY_DEFAULT
        assert not [line for line in frozen.splitlines() if line.startswith(THEIR_LIBRARIES)]
    else:
        assert fresh.components() == EVERYTHING
    fresh.run("pip check")
    assert "/pip-" not in frozen  # pip's temporary clone


def test_the_quickstart_runs(fresh, installed):
    fresh.run(f"deixis init {installed}")
    fresh.run(f"deixis run {installed}/pipeline.yaml --out {installed}/out {SMALL}")
    out = fresh.work / installed / "out"
    assert [cell["n"] for cell in json.loads((out / "results.json").read_text())] == [1, 1]
    assert (out / "report.html").stat().st_size


def test_without_one_plugin_the_rest_work_and_the_advice_brings_it_back(fresh, installed):
    before = fresh.components()
    fresh.run("pip uninstall -y deixis-clip")
    assert fresh.components() == {each for each in before if each[2] != "deixis-clip"}
    fresh.run(f"deixis init {installed}")
    fresh.run(f"deixis run {installed}/pipeline.yaml --out {installed}/out {SMALL}")

    advice = fresh.advice("data: sessions\nmodel: {backbone: clip}")
    fresh.install(advice.replace("pip install", PIP_INSTALL))
    fresh.run("deixis validate lacking.yaml")
