"""A plugin adds a kind and a section of the spec, and another plugin builds on them."""

import json

import cloudpickle
import pytest

from deixis import Checkpoint, InputError, Options, SpecPath
from deixis.plugins import Registry
from deixis.spec import load_spec

ADDS_THEM = """
from typing import Annotated

from deixis import Kind, Options, Section, hookimpl
from deixis.plugins import Part
from deixis.spec import Slot

class Arm(Options):
    gripper: Annotated[Part, Slot("gripper")] | None = None
    reach_mm: int = 800

@hookimpl
def deixis_kinds():
    return [Kind("gripper")]

@hookimpl
def deixis_sections():
    return [Section("arm", Arm)]
"""
USES_THEM = """
from deixis import Component, hookimpl

@hookimpl
def deixis_grippers():
    return [Component("suction", lambda options: "a suction cup")]
"""


@pytest.fixture
def plugins(tmp_path):
    """The user of the kind comes first, as it may among installed plugins."""
    files = [tmp_path / "suction.py", tmp_path / "arm.py"]
    for file, source in zip(files, (USES_THEM, ADDS_THEM), strict=True):
        file.write_text(source)
    return files


def test_a_spec_chooses_a_component_of_a_new_kind(plugins):
    spec = load_spec({"arm": {"gripper": "suction"}}, plugins=plugins)
    arm = spec.section(spec.registry.sections["arm"].options)
    assert (arm.gripper.build(), arm.reach_mm) == ("a suction cup", 800)
    assert cloudpickle.loads(cloudpickle.dumps(spec.sections)).arm.gripper.name == "suction"


def test_a_section_that_is_left_out_has_its_defaults(plugins):
    assert load_spec({}, plugins=plugins).sections.arm.reach_mm == 800


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"arm": {"gripper": "sucton"}}, 'arm.gripper: no gripper "sucton". Did you mean'),
        ({"arm": {"reach_mm": "far"}}, "arm.reach_mm: should be a valid integer"),
        ({"arms": {}}, 'Did you mean "arm"?'),
    ],
)
def test_a_new_section_is_checked_like_any_other(plugins, written, message):
    with pytest.raises(InputError, match=message):
        load_spec(written, plugins=plugins)


def test_they_are_listed_and_in_the_schema(plugins, cli):
    flags = [word for file in plugins for word in ("--plugin", file)]
    listed = json.loads(cli("plugins", "--json", *flags).out)
    assert ("gripper", "suction") in {(each["kind"], each["name"]) for each in listed}
    assert "arm" in json.loads(cli("schema", *flags).out)["properties"]


def test_a_component_of_a_kind_that_nothing_adds_is_refused(plugins):
    with pytest.raises(InputError, match='no hook "deixis_grippers"'):
        Registry(plugins[:1])


@pytest.mark.parametrize(
    ("ours", "theirs"), [('Kind("gripper")', 'Kind("head")'), ('"arm"', '"data"')]
)
def test_a_name_of_the_core_cannot_be_taken(plugins, ours, theirs):
    plugins[1].write_text(ADDS_THEM.replace(ours, theirs))
    with pytest.raises(InputError, match=r'"(head|data)"'):
        load_spec({}, plugins=plugins[1:])


def test_checkpoints_are_found_by_their_type():
    class Mine(Options):
        vision: Checkpoint = "lab/vision"
        text: Checkpoint | None = "lab/text"
        audio: Checkpoint | None = None
        notes: SpecPath | None = "notes.txt"
        language: str = "en"

    assert Mine().checkpoints() == ["lab/vision", "lab/text"]
