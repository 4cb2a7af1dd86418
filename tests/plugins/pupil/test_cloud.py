import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from deixis import Session
from deixis.kit import files_under
from tests.fakes.cloud import WORKSPACE, FakeCloud
from tests.fakes.pupil_files import ID, START_NS, cloud_export, live_session

TOKEN = "sesame-0123"


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    root = tmp_path_factory.mktemp("export")
    cloud_export(root / "all/Timeseries Data + Scene Video/take-5e1f0c2a")
    return Path(shutil.make_archive(root / "export", "zip", root / "all")).read_bytes()


@pytest.fixture
def cloud(export, monkeypatch):
    monkeypatch.setenv("PUPIL_CLOUD_TOKEN", f"{TOKEN}\n")
    monkeypatch.setenv("PUPIL_CLOUD_WORKSPACE", WORKSPACE)
    with FakeCloud(TOKEN, {ID: export}) as cloud:
        yield cloud


@pytest.fixture
def fetch(cli, cloud, tmp_path):
    """Always names the fake's address, and checks that the token is neither shown nor stored."""

    def run(*arguments, url=cloud.url):
        finished = cli("pupil-cloud", tmp_path / "s", "--url", url, *arguments)
        assert TOKEN not in finished.out + finished.err
        assert not any(TOKEN.encode() in path.read_bytes() for path in files_under(tmp_path))
        assert [path.name for path in tmp_path.iterdir() if path.suffix != ".lock"] == ["s"]
        return finished

    return run


def gaze_count(tmp_path):
    return len(Session(tmp_path / "s").streams["head.gaze"])


def listing(id, after_s):
    start = datetime.fromtimestamp(START_NS / 1e9 + after_s, UTC)
    return {"id": id, "recorded_at": start.isoformat().replace("+00:00", "Z")}


def test_the_recording_is_fetched_by_the_id_that_the_session_kept(fetch, cloud, tmp_path):
    live_session(tmp_path / "s")
    for _ in range(2):
        assert fetch().code == 0
        assert gaze_count(tmp_path) == 200
    assert len(Session(tmp_path / "s").superseded) == 2
    assert all(f"ids={ID}" in path for path, _ in cloud.requests)


def test_or_else_by_its_start_time(fetch, cloud, tmp_path):
    live_session(tmp_path / "s", ids=[])
    cloud.listed = [listing("before", -900), listing(ID, -20), {"id": "new"}, listing("next", 700)]
    assert fetch().code == 0
    assert gaze_count(tmp_path) == 200


@pytest.mark.parametrize(("starts_s", "count"), [([-900], "No"), ([-20, 5], "2")])
def test_an_unclear_start_time_is_not_guessed_at(fetch, cloud, tmp_path, starts_s, count):
    live_session(tmp_path / "s", ids=[])
    cloud.listed = [listing(f"at{after_s}", after_s) for after_s in starts_s]
    finished = fetch()
    assert (finished.code, gaze_count(tmp_path)) == (2, 5)
    assert f"{count} recordings in the workspace began within" in finished.err
    assert f"at{starts_s[0]} began at" in finished.err
    assert fetch("--recording", ID).code == 0


def test_the_token_does_not_follow_a_redirect_to_another_server(fetch, cloud, export, tmp_path):
    live_session(tmp_path / "s")
    with FakeCloud(exports={ID: export}) as storage:
        cloud.redirect_to = storage.url
        assert fetch().code == 0
    assert len(storage.requests) == 1
    assert TOKEN not in str(storage.requests)


def test_it_does_follow_one_within_the_server(fetch, cloud, tmp_path):
    live_session(tmp_path / "s")
    cloud.redirect_to = cloud.url
    assert (fetch().code, len(cloud.requests)) == (0, 2)


@pytest.mark.parametrize(
    ("fault", "code", "message"),
    [
        ({"token": "another"}, 2, "doesn't accept the token in PUPIL_CLOUD_TOKEN"),
        ({"status": 403}, 2, "Check --workspace"),
        ({"status": 503}, 2, "still uploading"),
        ({"exports": {}}, 2, "doesn't have that workspace or recording"),
        ({"exports": {ID: b"<html>"}}, 2, "not a ZIP"),
        ({"breaks_off": True}, 1, "broke off"),
    ],
)
def test_a_failed_fetch_says_why_and_changes_nothing(fetch, cloud, tmp_path, fault, code, message):
    before = Session(live_session(tmp_path / "s")).digest
    vars(cloud).update(fault)
    finished = fetch()
    assert (finished.code, Session(tmp_path / "s").digest) == (code, before)
    assert message in finished.err


@pytest.mark.parametrize("token", ["", f"{TOKEN}\nHost: elsewhere"])
def test_without_a_usable_token_nothing_is_sent(fetch, cloud, tmp_path, monkeypatch, token):
    live_session(tmp_path / "s")
    monkeypatch.setenv("PUPIL_CLOUD_TOKEN", token)
    assert "Set PUPIL_CLOUD_TOKEN" in fetch().err
    assert not cloud.requests


def test_the_workspace_must_be_named(fetch, cloud, tmp_path, monkeypatch):
    live_session(tmp_path / "s")
    monkeypatch.delenv("PUPIL_CLOUD_WORKSPACE")
    finished = fetch()
    assert (finished.code, "workspace" in finished.err, cloud.requests) == (2, True, [])
    assert fetch("--workspace", WORKSPACE).code == 0


def test_a_url_that_is_not_https_is_refused(fetch, cloud, tmp_path):
    live_session(tmp_path / "s")
    assert "must begin with https://" in fetch(url=cloud.url.replace("http", "ftp")).err
    assert not cloud.requests
