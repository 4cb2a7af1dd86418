"""The core and the sensors in a fresh environment, without torch."""

import json
from urllib.parse import unquote
from zipfile import ZipFile

import pytest

from tests.installation.environment import ROOT, snapshot

pytestmark = pytest.mark.slow

PLUGINS = ("recorder", "kinect", "pupil", "media", "keystroke-sync", "simulator")
INSTALL = "pip install ./core " + " ".join(f"./plugins/{folder}" for folder in PLUGINS)

LOAD_EVERY_DEVICE = """
import importlib.util
from deixis.plugins import Registry
assert not importlib.util.find_spec("torch")
for provided in Registry():
    provided.component.load()
"""


@pytest.fixture(scope="module")
def laptop(fresh, repository):
    assert "numpy" in fresh.install(INSTALL, repository)
    return fresh


def test_the_manual_gives_this_command():
    assert INSTALL in (ROOT / "docs/how-to/installing.md").read_text()


def test_every_component_loads_without_torch(laptop):
    sensors = {name for kind, name, _ in laptop.components() if kind == "sensor"}
    assert sensors == {"kinect", "pupil", "camera", "microphone", "keystroke", "simulated"}
    (laptop.work / "load.py").write_text(LOAD_EVERY_DEVICE)
    laptop.run("python load.py")


def test_it_records_from_a_spec_that_also_trains(laptop):
    laptop.run("deixis init study")
    laptop.run("deixis record study/pipeline.yaml --participant S01 --seconds 3")
    found = json.loads(laptop.run("deixis inspect study/sessions/S01-01 --json --verify").stdout)
    kinds = {stream["kind"] for stream in found["streams"] if stream["count"]}
    assert kinds >= {"video", "depth", "audio", "gaze", "skeleton"}


def test_it_prepares_what_it_recorded(laptop):
    laptop.run("deixis init prepared")
    (laptop.work / "prepared/pipeline.yaml").write_text(
        "record:\n"
        "  sensors: {rig: {use: simulated, interactions: 1, light: true}}\n"
        "  participants: [S01]\n"
        "prepare: {transcriber: null, tracker: null}"
    )
    laptop.run("deixis run prepared/pipeline.yaml")
    assert (laptop.work / "prepared/out/pipeline/interactions.jsonl").read_text().count("\n") == 1


def test_the_advice_on_a_missing_plugin_installs_it(laptop):
    laptop.install(laptop.advice("executor: dask"))
    assert ("executor", "dask", "deixis-dask") in laptop.components()


def test_a_strangers_plugin_installs_beside_it(laptop, repository):
    laptop.install("pip install ./examples/robot-pose", repository)
    assert ("sensor", "robot-pose", "deixis-robot-pose") in laptop.components()
    laptop.run(f"deixis validate {repository}/examples/robot-pose/pipeline.yaml")
    laptop.run("pip uninstall -y deixis-robot-pose")


@pytest.fixture(scope="module")
def small_clone(tmp_path_factory):
    """Cut down to one default plugin and one extra, as each takes seconds to build."""
    return snapshot(tmp_path_factory.mktemp("small") / "a clone", only_plugins=("xdf", "dask"))


@pytest.mark.parametrize("source", [".[dask]", "deixis[all] @ git+{uri}"])
def test_pip_takes_the_members_from_where_it_took_the_whole(laptop, small_clone, source):
    source = source.format(uri=small_clone.as_uri().replace("///", "//localhost/"))
    plan = "pip install --dry-run --ignore-installed --report ../plan.json"
    laptop.install(f"{plan} '{source}'", small_clone)
    planned = json.loads((small_clone.parent / "plan.json").read_text())["install"]
    origins = {each["metadata"]["name"]: each["download_info"] for each in planned}
    folders = {"deixis-core": "core", "deixis-xdf": "plugins/xdf", "deixis-dask": "plugins/dask"}
    for name, folder in folders.items():
        where = "/".join(filter(None, map(origins[name].get, ("url", "subdirectory"))))
        assert unquote(where).replace("//localhost", "//") == f"file://{small_clone / folder}"


def test_a_wheel_that_pip_builds_holds_no_path(laptop, small_clone):
    laptop.run("pip wheel --no-deps --wheel-dir .. .", small_clone)
    with ZipFile(next(small_clone.parent.glob("deixis-*.whl"))) as wheel:
        [metadata] = (wheel.read(name) for name in wheel.namelist() if name.endswith("METADATA"))
    assert b"Requires-Dist: deixis-xdf==" in metadata
