"""`deixis import` adds everything that it was given, or nothing."""

import errno

import psutil
import pytest

from deixis import Session
from deixis.kit.digests import digest_path
from deixis.sessions.manifest import Manifest
from deixis.sessions.storage import AppendFile
from tests.fakes.media import beep, write_media


@pytest.fixture
def film(tmp_path):
    return write_media(tmp_path / "exo.mp4", range(25), beep(0.2, 1))


@pytest.fixture
def add(cli, tmp_path):
    return lambda *words, who="P01": cli(
        "import", *words, "--to", tmp_path / "sessions" / "s", "--participant", who
    )


@pytest.fixture
def session(tmp_path):
    return tmp_path / "sessions" / "s"


def test_a_session_outlives_its_sources(add, film, session, cli):
    assert add(film, "--condition", "gesture").code == 0
    film.unlink()
    assert (Session(session).participant, Session(session).condition) == ("P01", "gesture")
    assert len(list(Session(session).streams["exo.video"])) == 25
    assert cli("inspect", session, "--verify").code == 0


def test_the_same_file_is_not_added_twice_and_another_of_its_name_replaces_nothing(
    add, film, session
):
    add(film)
    before = digest_path(session)
    assert "already" in add(film).out
    assert "other options" in add(film, "--set", "media.name=side").err
    assert digest_path(session) == before
    add(write_media(film, range(10)))
    streams = Session(session).streams
    assert (len(streams["exo.video"]), len(streams["exo-2.video"])) == (25, 10)


@pytest.mark.parametrize("exists", [False, True])
def test_one_bad_source_undoes_the_whole_command(add, film, session, tmp_path, exists):
    session.parent.mkdir()
    if exists:
        add(write_media(tmp_path / "first.mp4", range(5)))
    before = digest_path(session.parent)
    (marks := tmp_path / "marks.csv").write_text("time,name\nsoon,start\n")
    assert add(film, marks).code == 2
    assert digest_path(session.parent) == before
    assert list(session.parent.iterdir()) == [session] * exists


def test_a_full_disk_leaves_no_half_of_a_session(add, film, session, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(AppendFile, "write", full)
    done = add(film)
    assert (done.code, "No space left" in done.err) == (1, True)
    assert list(session.parent.iterdir()) == []


def test_another_persons_session_is_refused(add, film):
    add(film, "--condition", "gesture")
    assert 'has the participant "P01", not "P02"' in add(film, who="P02").err
    assert 'has the condition "gesture"' in add(film, "--condition", "speech").err


def test_a_folder_that_is_no_session_is_left_alone(add, film, session):
    session.mkdir(parents=True)
    (session / "notes.txt").write_text("mine")
    assert add(film).code == 2
    assert [path.name for path in session.iterdir()] == ["notes.txt"]


def test_with_a_spec_the_participant_is_checked(add, film, tmp_path):
    (tmp_path / "participants.csv").write_text("id\nP01\n")
    (spec := tmp_path / "study.yaml").write_text("study: {}\n")
    assert 'Did you mean "P01"?' in add(film, "--spec", spec, who="P1").err


def test_what_nobody_recognises_is_described(add, tmp_path):
    (tmp_path / "takes").mkdir()
    (tmp_path / "takes" / "notes.doc").touch()
    done = add(tmp_path / "takes", tmp_path / "absent.mp4")
    assert done.code == 2
    assert "folder, which holds notes.doc" in done.err
    assert "media reads any audio or video file" in done.err
    assert "absent.mp4: no such file" in done.err


def test_a_folder_with_a_recording_in_it_points_to_that(add, film, tmp_path):
    (tmp_path / "takes").mkdir()
    assert f"such as {film.rename(tmp_path / 'takes' / 'a.mp4')}" in add(tmp_path / "takes").err


@pytest.mark.parametrize(
    ("setting", "message"),
    [("name=exo", "name the importer"), ("media.nmae=a", "media.nmae"), ("meda.name=a", "media")],
)
def test_a_wrong_option_is_named(add, film, setting, message):
    done = add(film, "--set", setting)
    assert (done.code, message in done.err) == (2, True)


def test_no_file_is_open_when_the_folder_is_renamed_as_windows_demands(
    add, film, tmp_path, monkeypatch
):
    still_open = []

    def save(manifest, folder, save=Manifest.save):
        still_open.append([f.path for f in psutil.Process().open_files() if folder.name in f.path])
        save(manifest, folder)

    monkeypatch.setattr(Manifest, "save", save)
    (marks := tmp_path / "marks.csv").write_text("time,name\n0.1,start\n")
    assert add(film, marks).code == 0
    assert still_open == [[], []]  # as it begins, and just before the renaming
