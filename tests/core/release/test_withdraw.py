import io
import json
import re
import shutil

import pytest

import deixis
from deixis.kit import Cache
from deixis.recorder.importing import import_paths
from deixis.sessions.manifest import ImportEntry, read_manifest
from deixis.sessions.writer import DeviceWriter
from tests.fakes.media import write_media
from tests.fakes.reviewed import (
    PARTICIPANTS,
    all_bytes,
    edit,
    gist,
    prepared,
    reviewed_study,
    samples_of,
)


@pytest.fixture
def spec(tmp_path):
    return reviewed_study(tmp_path / "study")


def train(spec, backbone, out=None):
    settings = {"data.test": ["S05", "S04"], "data.val": ["S01"], "train.epochs": 0}
    return deixis.run(spec, out, overrides=settings | {"model.backbone": backbone}).out


def pictures(out):
    return re.findall(r"<figure data-owner.*?</figure>", (out / "report.html").read_text(), re.S)


def test_nothing_of_theirs_is_left_but_the_record_and_what_was_named(
    spec, cli, tmp_path, tiny_backbone, monkeypatch
):
    monkeypatch.setenv("DEIXIS_CACHE", str(tmp_path / "cache"))
    shutil.rmtree(spec.parent / ".deixis")
    outs = [train(spec, tiny_backbone), train(spec, tiny_backbone, tmp_path / "elsewhere")]
    assert cli("export", spec, "coco", "--to", spec.parent / "for-annotators").code == 0
    theirs = [each for each in samples_of(spec) if each.participant == "S05"]
    (cache,) = (tmp_path / "cache").iterdir()
    owned = Cache(cache).owned_by("S05")
    assert {"features", "answers", "frames"} <= {stage.name for stage in owned.iterdir()}
    shown = [figure for figure in pictures(outs[0]) if "of S05" in figure]
    traces = [
        *("S05", "Okonjo", owned.name, *(each.image.digest for each in theirs)),
        *(re.search('base64,([^"]+)', figure)[1] for figure in shown),
    ]
    traces = [each.encode() for each in traces] + [each.image.path.read_bytes() for each in theirs]
    assert len(shown) == 2
    assert all(trace in all_bytes(tmp_path) for trace in traces)

    finished = cli("withdraw", spec, "S05", "--yes")

    assert finished.code == 0
    beyond_reach = finished.out.partition("can't reach")[2]
    named = [spec.parent / "for-annotators", cache / "shared" / "models"]
    for folder in (*named, *(out / "models" for out in outs)):
        assert str(folder) in beyond_reach
        shutil.rmtree(folder)
    record = spec.with_name("withdrawals.json")
    assert list(json.loads(record.read_text())["withdrawn"]) == ["S05"]
    record.unlink()
    left = all_bytes(tmp_path)
    assert [trace[:20] for trace in traces if trace in left] == []
    for out in outs:
        assert ["of S04" in figure for figure in pictures(out)] == [True, True]
        (predictions,) = out.glob("predictions/*.jsonl")
        assert len(predictions.read_text().splitlines()) == 2


def test_the_report_shows_only_what_may_be_released(spec, tiny_backbone):
    spec.with_name("participants.csv").write_text(PARTICIPANTS.replace("S05,yes", "S05,"))
    study = prepared(spec)
    edit(study, study.interactions[2], status="withheld")
    out = train(spec, tiny_backbone)
    assert json.loads((out / "results.json").read_text())[0]["n"] == 4
    assert re.findall(r"cup \d of S\d\d", (out / "report.html").read_text()) == ["cup 1 of S04"]
    assert (out / "report.html").read_text().count("data:image/jpeg") == 1


def test_the_others_keep_their_ids_and_splits_and_a_copy_stays_out(spec, cli, tmp_path):
    others = [gist(each) for each in samples_of(spec) if each.participant != "S04"]
    shutil.copytree(spec.parent, tmp_path / "backup")
    cli("withdraw", spec, "S04", "--yes")
    assert list(map(gist, samples_of(spec))) == others

    shutil.copytree(tmp_path / "backup/sessions/S04-01", spec.parent / "sessions/renamed")
    shutil.copy(tmp_path / "backup/participants.csv", spec.parent)
    assert list(map(gist, samples_of(spec))) == others
    finished = cli("export", spec, "coco", "--to", tmp_path / "export")
    assert "withdrawn" in finished.out
    assert b"S04" not in all_bytes(tmp_path / "export")
    assert not Cache(spec.parent / ".deixis").owned_by("S04").exists()
    assert cli("withdraw", spec, "S04", "--yes").code == 0
    assert not (spec.parent / "sessions/renamed").exists()


@pytest.mark.parametrize(("typed", "code"), [("n\n", 1), ("\n", 1), ("", 1), ("y\n", 0)])
def test_it_lists_and_asks_first(spec, cli, monkeypatch, typed, code):
    before = all_bytes(spec.parent)
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    finished = cli("withdraw", spec, "S01")
    assert finished.code == code
    for path in ("sessions/S01-01", "labels/S01-01.json", "participants.csv"):
        assert str(spec.parent / path) in finished.out
    assert (all_bytes(spec.parent) == before) == bool(code)


def test_only_their_row_leaves_the_participants_file(spec, cli):
    head = '\ufeffOur study;;\r\nID;Release consent;Remark\r\nS01;Yes;"see S04; ""ok"""\r\n'
    row, tail = 'S04;y;"two\r\nlines"\r\n', ";;\r\nS040;TRUE;é\r\nS05;no;"
    file = spec.with_name("participants.csv")
    file.write_bytes((head + row + tail).encode())
    assert "participants.csv: it mentions S04" in cli("withdraw", spec, "S04", "--yes").out
    assert file.read_bytes() == (head + tail).encode()


def test_an_unknown_id_changes_nothing(spec, cli):
    before = all_bytes(spec.parent)
    finished = cli("withdraw", spec, "s04", "--yes")
    assert (finished.code, 'Did you mean "S04"?' in finished.err) == (2, True)
    assert all_bytes(spec.parent) == before


def test_it_names_what_it_cannot_reach(spec, cli):
    sessions = spec.parent / "sessions"
    manifest = read_manifest(sessions / "S04-01")
    manifest.imports.append(ImportEntry(importer="kinect", digest="0", devices=["exo"]))
    manifest.devices["ego"].details["recording_ids"] = ["3f2a"]
    manifest.save(sessions / "S04-01")
    (sessions / "S05-01" / "session.json").write_text("{")
    spec.with_name("notes.txt").write_text("S04 came late.")
    spec.with_name("other.txt").write_text("S040 came early.")
    beyond_reach = cli("withdraw", spec, "S04", "--yes").out.partition("can't reach")[2]
    for part in ("imported from (kinect)", "3f2a", "Pupil Cloud", "S05-01: a damaged", "notes.txt"):
        assert part in beyond_reach
    assert "other.txt" not in beyond_reach
    assert (sessions / "S05-01").exists()


def test_linked_and_unfinished_sessions_go_too(spec, cli, tmp_path):
    sessions = spec.parent / "sessions"
    shutil.copytree(sessions / "S04-01", sessions / ".unfinished-1")
    (sessions / "S04-01").rename(tmp_path / "on-another-disk")
    (sessions / "S04-01").symlink_to(tmp_path / "on-another-disk")
    assert cli("withdraw", spec, "S04", "--yes").code == 0
    assert sorted(path.name for path in sessions.iterdir()) == ["S01-01", "S05-01"]
    assert not (tmp_path / "on-another-disk").exists()


def test_what_a_killed_import_left_goes_too(spec, cli, tmp_path, monkeypatch):
    sessions, left = spec.parent / "sessions", tmp_path / "left"

    def write(device, items, write=DeviceWriter.write):
        write(device, items)
        shutil.copytree(next(sessions.glob(".unfinished-*/")), left)

    monkeypatch.setattr(DeviceWriter, "write", write)
    import_paths([write_media(tmp_path / "a.mp4", range(5))], sessions / "S04-02", "S04")
    left = left.rename(sessions / ".unfinished-1")
    assert cli("withdraw", spec, "S04", "--yes").code == 0
    assert not left.exists()


def test_withdrawing_from_a_copy_leaves_the_original(spec, cli, tmp_path):
    deixis.run(spec, until="transcribe")
    before = all_bytes(spec.parent)
    copy = shutil.copytree(spec.parent, tmp_path / "copy")
    cli("withdraw", copy / spec.name, "S04", "--yes")
    assert b"S04" not in all_bytes(copy / "out")
    assert all_bytes(spec.parent) == before
