"""The advice for each way that the core can have come. tests/installation runs it too."""

import json
import os
import re
import tomllib

import pytest

from deixis.plugins import how_to_install
from tests.installation.environment import ROOT


@pytest.fixture
def came_from(tmp_path, monkeypatch):
    def pretend(origin, installer="pip", name="deixis_core"):
        info = tmp_path / f"site/{name}-0.1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 0.1.0")
        (info / "INSTALLER").write_text(f"{installer}\n")
        if origin is not None:
            (info / "direct_url.json").write_text(json.dumps(origin))
        os.utime(info.parent, (0, len(name)))  # importlib lists a folder again when this changes
        monkeypatch.syspath_prepend(info.parent)

    return pretend


def test_from_git_it_names_the_same_commit(came_from):
    came_from({"url": "file://localhost/a b", "vcs_info": {"vcs": "git", "commit_id": "f00"}})
    assert how_to_install("core", "voice") == (
        '`pip install "deixis-core[voice] @ git+file://localhost/a%20b@f00#subdirectory=core"`'
    )


def test_from_a_clone_it_names_the_folder_and_the_same_tool(came_from, tmp_path):
    (plugin := tmp_path / "a b/plugins/clip").mkdir(parents=True)
    came_from({"url": (tmp_path / "a b/core").as_uri(), "dir_info": {"editable": True}}, "uv")
    assert how_to_install("plugins/clip") == f'`uv pip install -e "{plugin}"`'


def test_from_wheels_it_names_the_one_beside_the_cores(came_from, tmp_path):
    (wheel := tmp_path / "deixis_dual_encoder-0.1.0-py3-none-any.whl").touch()
    came_from({"url": (tmp_path / "deixis_core-0.1.0-py3-none-any.whl").as_uri()})
    assert how_to_install("plugins/dual-encoder") == f'`pip install "{wheel}"`'


def test_from_a_folder_of_wheels_it_goes_by_the_one_that_was_named(came_from, tmp_path):
    came_from(None)
    (wheel := tmp_path / "deixis_ros-0.1.0-py3-none-any.whl").touch()
    came_from({"url": (tmp_path / "deixis-0.1.0-py3-none-any.whl").as_uri()}, name="deixis")
    assert how_to_install("plugins/ros") == f'`pip install "{wheel}"`'


def test_when_the_source_is_gone_it_names_no_index(came_from, tmp_path):
    came_from({"url": (tmp_path / "gone/core").as_uri(), "dir_info": {}})
    assert how_to_install("plugins/clip") == 'in a clone of Deixis, `pip install "./plugins/clip"`'


@pytest.mark.parametrize("folder", sorted(ROOT.glob("plugins/*/")), ids=lambda path: path.name)
def test_it_names_every_plugin_that_pip_would_look_up(came_from, folder, monkeypatch):
    came_from({})
    monkeypatch.setattr("deixis.plugins.installing.is_installed", lambda plugin: False)
    named = re.findall(r"plugins/([\w-]+)", how_to_install(f"plugins/{folder.name}"))
    for each in named:
        project = tomllib.loads((ROOT / "plugins" / each / "pyproject.toml").read_text())["project"]
        assert {*re.findall(r"deixis-([\w-]+)", " ".join(project["dependencies"]))} <= {
            *named,
            "core",
        }
