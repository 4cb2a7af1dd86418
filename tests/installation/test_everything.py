"""All of Deixis in a fresh environment, by pip: from Git, then from wheels.

The second installation keeps the other libraries, several gigabytes, that the first one brought.
"""

import json

import pytest

from deixis.plugins import Registry

pytestmark = pytest.mark.slow

EVERYTHING = {(each.kind, each.component.name, each.distribution) for each in Registry()}

# The quickstart's own models, on the least data that has three splits.
SMALL = (
    "--set record.sensors.rig.interactions=1 --set 'record.participants=[S01, S04, S05]' "
    "--set train.epochs=1"
)


@pytest.fixture(scope="module", params=["git", "wheels"])
def installed(request, fresh, repository):
    if request.param == "git":
        assert "torch" in fresh.install(f"pip install git+{repository.as_uri()}")
    else:
        fresh.install(f"pip install {request.getfixturevalue('wheels')}/*.whl")
    yield request.param
    names = " ".join({distribution for _, _, distribution in EVERYTHING})
    fresh.run(f"pip uninstall -y deixis {names}")


def test_it_has_every_component_and_no_conflict(fresh, installed):
    assert fresh.components() == EVERYTHING
    fresh.run("pip check")
    assert "/pip-" not in fresh.run("pip freeze").stdout  # pip's temporary clone


def test_the_quickstart_runs(fresh, installed):
    fresh.run(f"deixis init {installed}")
    fresh.run(f"deixis run {installed}/pipeline.yaml --out {installed}/out {SMALL}")
    out = fresh.work / installed / "out"
    assert [cell["n"] for cell in json.loads((out / "results.json").read_text())] == [1, 1]
    assert (out / "report.html").stat().st_size


def test_without_one_plugin_the_rest_work_and_the_advice_brings_it_back(fresh, installed):
    fresh.run("pip uninstall -y deixis-clip")
    assert fresh.components() == {each for each in EVERYTHING if each[2] != "deixis-clip"}
    fresh.run(f"deixis init {installed}")
    fresh.run(f"deixis run {installed}/pipeline.yaml --out {installed}/out {SMALL}")

    fresh.install(fresh.advice("data: sessions\nmodel: {backbone: clip}"))
    fresh.run("deixis validate lacking.yaml")
