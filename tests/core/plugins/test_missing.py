"""What a user is told who needs a part of Deixis that isn't installed."""

import importlib
import importlib.metadata
import sys
from zipfile import ZipFile

import pytest

import deixis
from deixis.spec import load_spec

EXTRAS = ("dask", "kinect", "pupil", "realsense", "rerun", "ros")


@pytest.fixture
def without(monkeypatch):
    def uninstall(*plugins):
        names = {f"deixis-{each}" for each in plugins}
        entries = importlib.metadata.entry_points(group="deixis")
        kept = [each for each in entries if each.dist.name not in names]
        monkeypatch.setattr("deixis.plugins.registry.entry_points", lambda group: kept)

    return uninstall


@pytest.mark.parametrize(
    ("spec", "plugin"),
    [
        ("executor: dask", "dask"),
        ("record: {sensors: {exo: kinect}}", "kinect"),
        ("live: {sinks: ros2}", "ros"),
        ("live: {sinks: rerun}", "rerun"),
    ],
)
def test_a_spec_that_needs_an_extra_gets_its_command(cli, without, tmp_path, spec, plugin):
    without(*EXTRAS)
    (tmp_path / "spec.yaml").write_text(spec)
    done = cli("validate", tmp_path / "spec.yaml")
    assert done.code == 2
    assert f"plugins/{plugin}" in done.err


@pytest.mark.parametrize(
    ("name", "content", "plugin"),
    [
        ("take.mkv", b"\x1a\x45\xdf\xa3 K4A_COLOR_MODE", "kinect"),
        ("bodies.json", b'{"k4abt_sdk_version": "1.1"}', "kinect"),
        ("robot.mcap", b"\x89MCAP0\r\n", "ros"),
        ("renamed", b"#ROSBAG V2.0\n", "ros"),
        ("bag/bag_0.db3", b"SQLite format 3\0", "ros"),
        ("camera.bag", b"#ROSBAG V2.0\n /file_version", "realsense"),
        ("neon/gaze ps1.time", b"", "pupil"),
        ("download/one/gaze.csv", b"", "pupil"),
    ],
)
def test_a_file_that_needs_an_extra_gets_its_command(cli, without, tmp_path, name, content, plugin):
    without(*EXTRAS)
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(content)
    source = tmp_path / name.partition("/")[0]
    done = cli("import", source, "--to", tmp_path / "session", "--participant", "P01")
    assert done.code == 2
    assert f"plugins/{plugin}" in done.err
    assert not (tmp_path / "session").exists()


def test_a_zipped_pupil_export_gets_its_command(cli, without, tmp_path):
    without("pupil")
    with ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("Timeseries Data/one/gaze.csv", "")
    done = cli("import", tmp_path / "export.zip", "--to", tmp_path / "s", "--participant", "P01")
    assert "plugins/pupil" in done.err


@pytest.mark.parametrize(("command", "plugin"), [("record", "recorder"), ("live", "live")])
def test_a_command_that_is_not_installed_says_how_to_get_it(cli, without, command, plugin):
    without("recorder", "live")
    done = cli(command, "spec.yaml")
    assert done.code == 2
    assert f"plugins/{plugin}" in done.err


def test_importing_a_missing_subpackage_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(deixis, "__path__", deixis.__path__[:1])
    monkeypatch.delitem(sys.modules, "deixis.testing", raising=False)
    with pytest.raises(ModuleNotFoundError, match="plugins/testing"):
        importlib.import_module("deixis.testing")


def test_a_study_is_prepared_without_the_trainer_and_the_runtime(without):
    without("learn", "onnx", "live")
    sections = load_spec({"study": {}}).sections
    assert sections.prepare.synchronizer.name == "timestamp"
