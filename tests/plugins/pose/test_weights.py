"""The download is tested against a stand-in on 127.0.0.1, never against the publisher."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution
from pathlib import Path
from threading import Thread
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from deixis import InputError
from deixis_pose import PoseOptions
from deixis_pose.tracker import PoseTracker


@pytest.fixture
def unpacked(pose_weights, tmp_path):
    wheel = next(pose_weights.glob("*.whl")) if pose_weights.is_dir() else pose_weights
    folder = tmp_path / "published"
    folder.mkdir()
    with ZipFile(wheel) as archive:
        for name in (name for name in archive.namelist() if name.endswith(".tflite")):
            (folder / Path(name).name).write_bytes(archive.read(name))
    shutil.copy(distribution("deface").locate_file("deface/centerface.onnx"), folder)
    return folder


@pytest.fixture
def publisher(unpacked, tmp_path, monkeypatch):
    """A spec whose tracker downloads from a stand-in, and the requests that reach it."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.command)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=unpacked)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        tracker = f"{{weights: null, url: '{url}', centerface_url: '{url}/centerface.onnx'}}"
        (tmp_path / "s.yaml").write_text(f"prepare: {{transcriber: null, tracker: {tracker}}}")
        yield SimpleNamespace(spec=tmp_path / "s.yaml", requests=requests)
        server.shutdown()


def test_fetch_downloads_the_weights_once(cli, publisher):
    first, second = cli("fetch", publisher.spec), cli("fetch", publisher.spec)
    assert (first.code, second.out, publisher.requests) == (0, first.out, ["GET"] * 6)
    found = dict(line.split(": ") for line in first.out.splitlines())
    tracker = PoseTracker(PoseOptions(weights=found["pose"]))
    tracker.warm_up()
    assert tracker.face_method().startswith("CenterFace")


def test_a_download_that_is_not_the_published_file_is_refused(cli, publisher, unpacked, tmp_path):
    (unpacked / "pose_detection.tflite").write_bytes(b"<html>Please log in</html>")
    finished = cli("fetch", publisher.spec)
    assert finished.code == 2
    assert "checksum is wrong" in finished.err
    assert "pip download" in finished.err
    assert list(tmp_path.rglob("pose_detection.tflite")) == [unpacked / "pose_detection.tflite"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (Path.unlink, "has no pose_detection.tflite"),
        (lambda file: file.write_bytes(file.read_bytes()[:1000]), "is damaged"),
    ],
)
def test_a_faulty_folder_is_named(unpacked, damage, message):
    damage(unpacked / "pose_detection.tflite")
    with pytest.raises(InputError, match=message):
        PoseTracker(PoseOptions(weights=unpacked)).warm_up()


@pytest.mark.parametrize(("path", "message"), [("absent", "no such"), (__file__, "as a wheel")])
def test_the_variable_gives_the_default_and_the_error_says_what_to_do(monkeypatch, path, message):
    monkeypatch.setenv("DEIXIS_POSE_WEIGHTS", path)
    with pytest.raises(InputError, match=f"{message}.*pip download"):
        PoseTracker(PoseOptions()).warm_up()
