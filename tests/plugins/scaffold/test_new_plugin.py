import subprocess
import sys
import tomllib

import pytest

from deixis_scaffold.starters import STARTERS as KINDS


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def validates(cli, monkeypatch, folder):
    [plugin] = folder.glob("src/*/__init__.py")
    monkeypatch.syspath_prepend(folder / "src")
    return cli("validate", folder / "pipeline.yaml", "--plugin", plugin).code == 0


@pytest.mark.parametrize("kind", KINDS)
def test_it_writes_a_typed_package_whose_spec_is_valid(cli, monkeypatch, tmp_path, kind):
    result = cli("new-plugin", kind, "mine")
    assert (result.code, result.out) == (0, "deixis-mine\n")
    folder = tmp_path / "deixis-mine"
    assert (folder / "src/deixis_mine/py.typed").exists()
    assert f"check_{kind}(" in (folder / "tests/test_deixis_mine.py").read_text()
    assert validates(cli, monkeypatch, folder)


def test_what_it_writes_is_clean_code(cli, tmp_path):
    for kind in KINDS:
        cli("new-plugin", kind, f"my-{kind}")
    for check in (["check", "--select", "E,F,B"], ["format", "--check"]):
        subprocess.run([sys.executable, "-m", "ruff", *check, tmp_path], check=True)


@pytest.mark.parametrize(
    ("typed", "name", "module"),
    [
        ("my_lidar", "my_lidar", "deixis_my_lidar"),
        ("ZedCam", "ZedCam", "deixis_zedcam"),
        ("deixis-lidar", "lidar", "deixis_lidar"),
        ("3d-cam", "3d-cam", "deixis_3d_cam"),
        ("360", "360", "deixis_360"),
        ("null", "null", "deixis_null"),
        ("class", "class", "deixis_class"),
    ],
)
def test_an_odd_name_works(cli, monkeypatch, tmp_path, typed, name, module):
    assert cli("new-plugin", "Sensor", typed).code == 0
    folder = tmp_path / f"deixis-{name}"
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    assert project["entry-points"] == {"deixis": {name: module}}
    for file in folder.rglob("*.py"):
        compile(file.read_text(), file, "exec")
    assert validates(cli, monkeypatch, folder)


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("sensor", "My Caméra", '"my-camera"'),
        ("sensor", "../up", '"up"'),
        ("sensor", "", '"my-sensor"'),
        ("sensor", "lidar\n", '"lidar"'),
        ("sensor", "x" * 300, "up to 40"),
        ("sensor", "core", "deixis-core already"),
        ("head", "Dual_Encoder", "deixis-dual-encoder already"),
        ("head", "box", 'head "box" exists already'),
        ("synchroniser", "mine", 'Did you mean "synchronizer"?'),
        ("executor", "mine", "deixis_executors"),
    ],
)
def test_a_name_or_kind_that_cannot_work_is_refused(cli, tmp_path, kind, name, message):
    result = cli("new-plugin", kind, name)
    assert result.code == 2
    assert message in result.err
    assert not list(tmp_path.iterdir())


def test_it_never_overwrites(cli, tmp_path):
    cli("new-plugin", "head", "mine")
    (readme := tmp_path / "deixis-mine/README.md").write_text("My notes")
    result = cli("new-plugin", "sensor", "mine")
    assert result.code == 2
    assert "exists already" in result.err
    assert readme.read_text() == "My notes"


def test_a_package_for_other_contracts_is_refused(cli, tmp_path):
    cli("new-plugin", "head", "mine")
    plugin = tmp_path / "deixis-mine/src/deixis_mine/__init__.py"
    plugin.write_text(plugin.read_text().replace("CONTRACT_VERSION = ", "CONTRACT_VERSION = 1 + "))
    result = cli("plugins", "--plugin", plugin)
    assert result.code == 2
    assert "Upgrade the older of the two" in result.err
