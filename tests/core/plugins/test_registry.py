import json
import subprocess
import sys

import pytest

from deixis import Component, InputError, hookimpl
from deixis.plugins import Registry
from deixis.plugins.catalogue import PLUGIN_OF
from deixis.plugins.code import target_digest

HOOK = """
from deixis import Component, hookimpl

@hookimpl
def deixis_residuals():
    return [Component({name!r}, dict)]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a distribution `deixis-stranger` with this source visible, as pip would."""

    def make(source):
        info = tmp_path / "deixis_stranger-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: deixis-stranger\nVersion: 1.0")
        (info / "entry_points.txt").write_text("[deixis]\nstranger = deixis_stranger\n")
        (tmp_path / "deixis_stranger.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)

    yield make
    sys.modules.pop("deixis_stranger", None)


def test_an_installed_plugin_is_listed_with_its_distribution(install, cli):
    install(HOOK.format(name="gate"))
    listed = json.loads(cli("plugins", "--json").out)
    assert {"kind": "residual", "name": "gate", "distribution": "deixis-stranger"} in listed


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import missing_sdk", "missing_sdk"),
        ("raise SystemExit('no device')", "no device"),
        (HOOK.format(name="gate") + "CONTRACT_VERSION = 99", "version 99 of the contracts"),
        (HOOK.format(name="gate").replace("residuals", "residual"), "deixis_residual"),
        (HOOK.format(name="gate").replace("Component('gate', dict)", "dict"), "not a Component"),
        (HOOK.format(name="gate").replace("[", "").replace("]", ""), "must return a list"),
        (HOOK.format(name="gate").replace("return ", ""), "must return a list"),
        (HOOK.format(name="gate").replace("@hookimpl", ""), "no hooks"),
        (HOOK.format(name="gate").replace("dict", "dict, dict"), "subclass of deixis.Options"),
        (HOOK.format(name="gate").replace("dict", "dict, needs='boxes'"), "stranger.py:6"),
    ],
)
def test_a_plugin_that_fails_is_named_and_the_rest_work(install, cli, source, cause):
    install(source)
    result = cli("plugins", "--json")
    assert result.code == 0
    assert "deixis-stranger failed to load" in result.err
    assert cause in result.err
    names = {row["name"] for row in json.loads(result.out)}
    assert "mures" in names
    assert "gate" not in names


def test_two_components_of_one_kind_and_name_are_an_error(install, cli):
    install(HOOK.format(name="mures"))
    with pytest.raises(InputError, match="deixis-mures and deixis-stranger each have"):
        Registry().find("residual", "mures")
    assert cli("plugins").code == 2


def test_a_file_is_a_plugin_and_may_be_given_twice(tmp_path, cli):
    (file := tmp_path / "mine.py").write_text(HOOK.format(name="gate"))
    result = cli("plugins", "--json", "--plugin", file, "--plugin", file)
    assert result.code == 0
    assert [row["name"] for row in json.loads(result.out)].count("gate") == 1


def test_files_of_one_name_keep_their_own_code(tmp_path):
    files = [tmp_path / name / "plugin.py" for name in ("a", "b")]
    for file in files:
        file.parent.mkdir()
        source = HOOK.format(name=file.parent.name).replace("dict", "Mine")
        file.write_text(f"class Mine: ...\n{source}")
    registry = Registry(files)
    assert registry.part("residual", "a").code != registry.part("residual", "b").code


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "is not a file"),
        ("\n1 / 0", "mine.py:2"),
        ("def", "line 1"),
        (HOOK.format(name="gate") + "CONTRACT_VERSION = 0", "version 0 of the contracts"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, cli, source, cause):
    if source:
        (tmp_path / "mine.py").write_text(source)
    result = cli("plugins", "--plugin", tmp_path / "mine.py")
    assert result.code == 2
    assert cause in result.err


def test_an_object_with_hooks_is_a_plugin():
    class Notebook:
        @hookimpl
        def deixis_heads(self):
            return [Component("mine", dict)]

    assert Registry([Notebook()]).find("head", "mine").distribution == "Notebook"


def test_a_class_typed_in_a_notebook_is_known_by_what_it_does():
    def digest_of(cell, name):
        scope = {"__name__": "a_notebook"}
        exec(compile(cell, name, "exec"), scope)
        return target_digest(scope["Mine"])

    cell = "class Mine:\n    def forward(self, x): return x * 2"
    assert digest_of(cell, "cell-1") == digest_of("\n" + cell, "cell-2")
    assert digest_of(cell, "cell-1") != digest_of(cell.replace("2", "3"), "cell-1")


def test_the_advice_on_what_to_install_names_every_built_in():
    advised = {
        (k, n, f"deixis-{folder}") for k, of in PLUGIN_OF.items() for n, folder in of.items()
    }
    installed = {
        (each.kind, each.component.name, each.distribution)
        for each in Registry()
        if each.distribution != "deixis-core"
    }
    assert advised == installed


def test_help_plugins_and_validate_import_neither_torch_nor_numpy(tmp_path):
    (spec := tmp_path / "s.yaml").write_text("data: sessions\nrecord: {sensors: {exo: kinect}}")
    program = f"""
import sys
from deixis.cli.app import main
for arguments in (["--help"], ["plugins"], ["schema"], ["validate", {str(spec)!r}]):
    try:
        main(arguments)
    except SystemExit as exit:
        assert not exit.code, arguments
assert not {{"torch", "numpy"}} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
