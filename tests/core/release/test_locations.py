"""A withdrawal reaches all of a study's data, wherever it went, and none of another's."""

import json
import os
import shutil
import stat

import pytest

from deixis.kit import digest
from tests.fakes.lab import MEANWHILE, SPEC, Lab, files_with


def test_it_reaches_every_cache_output_and_sessions_folder(lab, tmp_path, monkeypatch):
    lab("run", "--out", tmp_path / "paper")
    lab.export("../release", "--unreviewed")
    shutil.rmtree(lab.folder / ".deixis")
    lab("run")
    (lab.folder / "exp").mkdir()
    paths = "sessions: ../sessions, labels: ../labels, withdrawals: ../withdrawals.json"
    other = lab.folder / "exp/b.yaml"
    other.write_text(f"{SPEC}study: {{{paths}, participants: ../participants.csv}}")
    lab.spec, spec = other, lab.spec
    lab("run")
    lab.spec = spec
    monkeypatch.setenv("DEIXIS_CACHE", str(tmp_path / "big"))
    lab("run")
    monkeypatch.delenv("DEIXIS_CACHE")
    lab.take("p1", 3), lab.take(" P 1", 4, "sessions/old/take"), lab.take("P1", 5, "trial/P1-5")
    (lab.folder / "sessions/P1-1/streams").rename(tmp_path / "disk")
    (lab.folder / "sessions/P1-1/streams").symlink_to(tmp_path / "disk")
    by_hand = shutil.copytree(lab.folder / "trial/P1-5", lab.folder / "backup/P1-5")
    others = files_with(tmp_path, "secret2")

    named = lab.withdraw("P1")

    assert f"{tmp_path / 'release'}: the listing export" in named
    assert str(by_hand) in named
    assert files_with(tmp_path, "secret1") == [tmp_path / "release/P1-1.json"]
    sounds = {file.relative_to(lab.folder).parts[1] for file in tmp_path.rglob("audio.wav")}
    assert sounds == {"P2-2", "P1-5"}
    assert files_with(tmp_path, "secret2") == others
    assert "has withdrawn" in lab.take("p1", 6).err


def test_other_studies_sessions_on_the_same_disk_are_only_named(lab, tmp_path):
    disk = tmp_path / "disk"
    shutil.copytree(lab.folder / "sessions/P1-1", disk / "other-study/P1-1")
    lab.take("P1", 3, disk / "P1-3")
    lab.spec.write_text(SPEC + "study: {sessions: ../disk}")
    assert "other-study/P1-1: a session that may be another" in lab.withdraw("P1")
    assert [each.name for each in disk.iterdir()] == ["other-study"]
    assert any(disk.rglob("audio.wav"))


def test_ids_that_differ_in_case_or_spaces_are_one_person(lab):
    lab.take("p1 ", 3, "sessions/later")
    assert {each.participant for each in lab.study().interactions} == {"P1", "P2"}
    lab.consents.write_text("id,release_consent\nP1,yes\np 1,no\n")
    assert "Keep one" in lab("run").err


def test_a_copy_is_another_study_and_a_moved_one_is_the_same(lab, tmp_path, cli, monkeypatch):
    monkeypatch.setenv("DEIXIS_CACHE", str(tmp_path / "cache"))
    lab("run", "--out", tmp_path / "paper")
    theirs = files_with(tmp_path, "secret1")
    copy = Lab(shutil.copytree(lab.folder, tmp_path / "copy"), cli)
    copy("run")
    assert "another study's" in copy.withdraw("P1")
    assert files_with(tmp_path, "secret1") == theirs

    moved = Lab(lab.folder.rename(tmp_path / "moved"), cli)
    MEANWHILE.append(lambda: pytest.fail("it was transcribed again"))
    moved("run")
    MEANWHILE.clear()
    moved.withdraw("P1")
    assert files_with(tmp_path, "secret1") == []


def test_an_output_folder_that_another_study_took_over_is_left_to_it(lab, tmp_path, cli):
    other = Lab(tmp_path / "other", cli)
    other.take("P1", 8)
    for each in (lab, other):
        each("run", "--out", tmp_path / "paper")
    lab.withdraw("P1")
    assert files_with(tmp_path / "paper", "secret8")


def test_a_withdrawal_wins_over_a_run_in_progress(lab):
    MEANWHILE.append(lambda: lab.withdraw("P1"))
    assert lab("run").code == 0
    assert files_with(lab.folder, "secret1") == []
    assert files_with(lab.folder / "out", "secret2")


def test_a_withdrawal_wins_over_an_export_in_progress(lab):
    lab.study()
    MEANWHILE.append(lambda: lab.withdraw("P1"))
    assert "consent of P1 ended" in lab.export("race", "--unreviewed")
    assert files_with(lab.folder, "secret1") == []


def test_the_exports_and_outputs_that_version_0_1_noted_are_found(lab, tmp_path):
    lab("run")
    shutil.copytree(lab.folder / "out/s", tmp_path / "paper", ignore=lambda *_: [".study.json"])
    cache, facts = lab.folder / ".deixis", {"format": "coco", "date": "2026-01-02"}
    ledger = {"version": 1, "exports": {str(tmp_path / "annotators"): facts}}
    (cache / f"participant-{digest('P1')[:16]}/exports.json").write_text(json.dumps(ledger))
    (cache / "outputs").mkdir()
    (cache / "outputs/0.json").write_text(json.dumps(str(tmp_path / "paper")))
    for _ in range(2):
        assert "annotators: the coco export of 2026-01-02" in lab.withdraw("P1")
    assert files_with(tmp_path, "secret1") == []


@pytest.mark.parametrize("cache", ["disk", "lab/.deixis"])
def test_pruning_deletes_only_what_the_cache_made(lab, tmp_path, cli, monkeypatch, cache):
    monkeypatch.setenv("DEIXIS_CACHE", str(tmp_path / cache))
    lab("run")
    names = ("shared/mate/raw/take.mkv", "shared/mate/thesis.tex", "participant-notes/P01/form.pdf")
    for file in (tmp_path / cache / name for name in names):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("precious")
    assert cli("cache", lab.spec, "--prune", "--days", 0).code == 0
    assert len(files_with(tmp_path, "precious")) == 3
    assert files_with(tmp_path / cache, "secret") == []


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_other_accounts_can_read_nothing_and_a_users_permissions_stay(lab):
    lab.label("secret1a", status="accepted")
    lab.export("release")
    made = set(lab.folder.rglob("*")) - {lab.spec, lab.consents}
    assert [each for each in made if each.stat().st_mode & 0o077] == []
    (labels := lab.folder / "labels/P1-1.json").chmod(0o640)
    lab.label("secret1b", status="accepted")
    assert stat.S_IMODE(labels.stat().st_mode) == 0o640
    labels.parent.chmod(0o2770)
    lab.label("secret2a", status="accepted")
    assert labels.with_name("P2-2.json").stat().st_mode & 0o047 == 0o040


def test_damaged_data_is_never_used_and_a_restored_copy_is(lab):
    sound = lab.folder / "sessions/P1-1/streams/cam.audio/audio.wav"
    good = sound.read_bytes()
    for _ in ("before it is prepared", "after"):
        sound.write_bytes(good[:1000] + bytes(len(good) - 1000))
        assert "differs from its checksum" in lab("run").err
        assert {each.participant for each in lab.study().interactions} == {"P2"}
        sound.write_bytes(good)
        assert lab.study().interactions[1].transcript == "secret1b"


def test_a_renamed_study_is_not_taken_for_the_one_that_began_in_its_place(
    lab, tmp_path, cli, monkeypatch
):
    monkeypatch.setenv("DEIXIS_CACHE", str(tmp_path / "cache"))
    lab("run", "--out", tmp_path / "paper")
    renamed = Lab(lab.folder.rename(tmp_path / "renamed"), cli)
    successor = Lab(tmp_path / "lab", cli)
    successor.take("P1", 8)
    successor("run", "--out", tmp_path / "other-paper")
    theirs = files_with(tmp_path, "secret8")
    assert "another study's" not in renamed.withdraw("P1")
    assert (files_with(tmp_path, "secret1"), files_with(tmp_path, "secret8")) == ([], theirs)
