from collections import Counter

from deixis.spec import load_spec
from deixis.study.participants import Participants


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def test_it_writes_a_study_of_96_images_with_consenting_people_two_or_more_a_split(cli, tmp_path):
    assert cli("init", tmp_path / "new" / "study").code == 0
    spec = load_spec(tmp_path / "new/study/pipeline.yaml")
    record, participants = spec.sections.record, Participants.of(spec.sections.study)
    assert len(record.participants) * record.sensors["rig"].options.interactions == 96
    splits = Counter(map(spec.sections.data.build().split_of, record.participants))
    assert splits == {"train": 4, "val": 2, "test": 2}
    assert all(map(participants.may_release, record.participants))
    assert {each.answers["simulated"] for each in participants.listed.values()} == {"yes"}
    models = [cell.sections.model.options for cell in spec.cells]
    assert [(model.backbone.name, model.head.name) for model in models] == [
        ("dual-encoder", "box"),
        ("owlvit", "select"),
    ]
    assert {"sessions/", "out/", ".deixis/"} <= {*(spec.folder / ".gitignore").read_text().split()}


def test_running_it_again_changes_nothing_and_keeps_edits(cli, tmp_path):
    cli("init", tmp_path)
    (tmp_path / "pipeline.yaml").write_text("data: sessions\n")
    before = contents(tmp_path)
    again = cli("init", tmp_path)
    assert (again.code, contents(tmp_path)) == (0, before)
    assert again.err.count("Kept your") == 1


def test_it_makes_up_no_consent_for_sessions_that_are_already_there(cli, tmp_path):
    (tmp_path / "sessions/S01-01").mkdir(parents=True)
    cli("init", tmp_path)
    assert contents(tmp_path).keys() == {"pipeline.yaml", ".gitignore"}


def test_a_file_in_the_way_is_named(cli, tmp_path):
    (tmp_path / "study").touch()
    finished = cli("init", tmp_path / "study")
    assert finished.code == 2
    assert "a file is in the way" in finished.err


def test_a_command_that_comes_before_the_first_run_says_to_run(cli, tmp_path):
    cli("init", tmp_path)
    finished = cli("stats", tmp_path / "pipeline.yaml")
    assert finished.code == 2
    assert "for a simulated study, use `deixis run`" in finished.err
