import json

import jsonschema
import pytest

from deixis import InputError
from deixis.spec import load_spec
from deixis.spec.document import Document
from deixis.spec.overrides import parse_settings

DATA = "data: {use: table, path: t.csv}\n"


@pytest.fixture
def spec(tmp_path):
    def write(text):
        (tmp_path / "pipeline.yaml").write_text(text, encoding="utf-8")
        return tmp_path / "pipeline.yaml"

    return write


def test_every_problem_is_reported_at_once_with_its_line_and_nearest_name(spec, cli):
    path = spec(
        DATA + "model:\n  residual: murs\n  head: choice\n"
        "train:\n  epochs: many\n  batchsize: 4\n  seed: 1\n  seed: 2\n  lr: true\nswep: {}\n"
    )
    result = cli("validate", path)
    assert result.code == 2
    assert sorted(result.err.replace(f"{path}:", "").splitlines()) == [
        "10: train.lr: expected a number, not true.",
        '11: swep: unknown key "swep". Did you mean "sweep"?',
        '3: model.residual: no residual "murs". Did you mean "mures"?',
        '4: model.head: the head "choice" needs choices, which the dataset "table" doesn\'t give. '
        "These do: aokvqa, scienceqa.",
        "6: train.epochs: should be a valid integer, not 'many'.",
        '7: train.batchsize: unknown key "batchsize". Did you mean "batch_size"?',
        "9: train.seed: given twice (also on line 8). Keep one.",
    ]


def test_yaml_is_version_1_2(spec):
    options = load_spec(spec(DATA + "train: {lr: 3e-5, seed: 010}")).sections.train.options
    assert (options.lr, options.seed) == (0.00003, 10)


def test_a_spec_saved_on_windows_reads_the_same(spec, tmp_path):
    path = spec("\ufeffdata:\r\n  use: table\r\n  path: data\\t.csv\r\n")
    assert load_spec(path).sections.data.options.path == tmp_path / "data" / "t.csv"


def test_anchors_and_merges_work(spec):
    text = DATA + "sweep:\n  train: [&a {lr: 0.5, epochs: 1}, {<<: *a, epochs: 2}]"
    options = [cell.sections.train.options for cell in load_spec(spec(text)).cells]
    assert [(each.lr, each.epochs) for each in options] == [(0.5, 1), (0.5, 2)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("data: !!python/object/apply:print [hello]", "plain data"),
        ("data: [unclosed", "not valid YAML"),
        ("- a list", "expected sections"),
        ("data: " + "[" * 40 + "]" * 40, "32 levels"),
        ("data: &loop [*loop]", "32 levels"),
        (
            "a0: &a0 1\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)),
            "100,000",
        ),
        ("train: {seed: !!int x}", "not a"),
        ("data: {path: t.csv}", "`use: NAME`"),
        ("data: table", "data.path: this key is required"),
        (DATA + "model: mures", "mapping"),
    ],
)
def test_a_faulty_spec_is_refused_with_its_cause(spec, text, cause):
    with pytest.raises(InputError, match=cause):
        load_spec(spec(text))


def test_a_path_set_on_the_command_line_starts_at_the_working_directory(
    spec, tmp_path, monkeypatch
):
    (here := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(here)
    loaded = load_spec(spec(DATA), parse_settings(["data.path=mine.csv"]))
    assert loaded.sections.data.options.path == here / "mine.csv"


def test_setting_an_option_keeps_the_component(spec):
    path = spec(DATA + "model: {residual: vanilla}")
    residual = load_spec(
        path, {"model.residual.modalities": "vision"}
    ).sections.model.options.residual
    assert residual.as_written() == {"use": "vanilla", "modalities": ["vision"]}


def test_a_faulty_setting_is_blamed_on_the_command_line(spec, cli):
    result = cli("validate", spec(DATA), "--set", "train.epoch=3")
    assert result.err.startswith('--set: train.epoch: unknown key "epoch". Did you mean "epochs"?')


def test_sections_that_a_command_does_not_use_need_no_plugins(spec):
    path = spec("record: {sensors: {keys: keystroke}}\nmodel: {backbone: uninstalled}\n" + DATA)
    assert load_spec(path, only=("study", "record")).sections.model is None


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        (DATA + "model: {residual: {use: mures, keys: pooled}}\ntrain: {lr: 3e-5}", True),
        ("model: {residual: {keys: pooled}, head: box}", True),
        ("model: {residual: {use: mures, keys: all}}", False),
        ("model: {residual: {use: none, keys: pooled}}", False),
        ("model: {backbone: clpi}", False),
        ("train: {epoch: 3}", False),
    ],
)
def test_the_schema_covers_the_plugins_options(cli, text, valid):
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema").out))
    assert validator.is_valid(Document.parse(text, "spec").data) == valid


def test_a_wrong_path_is_answered_with_the_spec_that_was_probably_meant(spec, cli):
    path = spec(DATA)
    for slip in (path.parent, path.with_name("pipline.yaml"), path.with_suffix("")):
        done = cli("validate", slip)
        assert done.code == 2
        assert done.err.endswith(f" Did you mean {path}?\n")
    for unlike in (path.with_name("robot.yaml"), path.parent / "absent" / path.name):
        assert cli("validate", unlike).err == f"{unlike}: no such spec.\n"
