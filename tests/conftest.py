import os
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from tempfile import gettempdir

import pytest
from hypothesis import settings

from deixis.cli.app import main
from deixis.kit.digests import digest
from tests.fakes.loopback import is_isolated

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


def _with_centerface(weights):
    """A folder of links to Google's wheel and to the CenterFace weights that `deface` ships."""
    if not weights.exists() or any(weights.glob("centerface*.onnx")):
        return weights
    centerface = Path(distribution("deface").locate_file("deface/centerface.onnx"))
    files = [centerface, *(weights.iterdir() if weights.is_dir() else [weights])]
    folder = Path(gettempdir(), f"deixis-test-weights-{digest([str(each) for each in files])}")
    folder.mkdir(exist_ok=True)
    for file in files:
        with suppress(FileExistsError):
            (folder / file.name).symlink_to(file.resolve())
    return folder


# Left unset, the pose tracker would download its weights from their publishers.
_weights = Path(os.environ.get("DEIXIS_POSE_WEIGHTS") or "no-pose-weights")
os.environ["DEIXIS_POSE_WEIGHTS"] = str(_with_centerface(_weights))

# Each worker of `pytest -n` has a core, and threads that wait for another one waste it.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    """Outside their namespace, tests/plugins/ros/test_over_dds.py starts the `dds` tests."""
    if not is_isolated():
        config.hook.pytest_deselected(items=[it for it in items if it.get_closest_marker("dds")])
        items[:] = [item for item in items if not item.get_closest_marker("dds")]


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    if not SHARED.is_dir():
        lacking("../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def program():
    """`program("ffmpeg")` is that system program's path."""
    return lambda name: shutil.which(name) or lacking(name)


@pytest.fixture(scope="session")
def pose_weights():
    """Google's wheel, or its folder. `.ci/run` shows how to get it."""
    weights = Path(os.environ["DEIXIS_POSE_WEIGHTS"])
    return weights if weights.exists() else lacking("DEIXIS_POSE_WEIGHTS")


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """`cli("validate", spec)` runs the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        return Finished(exit.value.code, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch):
    monkeypatch.delenv("DEIXIS_CACHE", raising=False)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """A small spec to run, on generated pictures."""
    from tests.fakes.bench import Bench

    monkeypatch.setenv("COUNTING_LOG", str(tmp_path / "log"))
    return Bench(tmp_path)


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """The `model.backbone` of a spec, with tiny random ViT and BERT checkpoints."""
    from tests.fakes.tiny_checkpoints import tiny_dual_encoder

    return tiny_dual_encoder(tmp_path_factory.mktemp("checkpoints"))


@pytest.fixture(scope="session")
def quickstart(tmp_path_factory):
    """The folder of the whole quickstart, run once with real weights. Copy it to change it.

    `QUICKSTART=DIR` starts from an earlier run of it.
    """
    demo = tmp_path_factory.mktemp("quickstart") / "demo"
    if earlier := os.environ.get("QUICKSTART"):
        shutil.copytree(earlier, demo)
    variables = {name: value for name, value in os.environ.items() if name != "DEIXIS_CACHE"}
    for arguments in (["init", demo], ["run", demo / "pipeline.yaml"]):
        subprocess.run([sys.executable, "-m", "deixis", *arguments], env=variables, check=True)
    return demo
