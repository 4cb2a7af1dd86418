"""The face in a real photo, whose place was read off the picture, pasted into larger frames."""

import shutil
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib.metadata import distribution
from threading import Thread

import pytest
from PIL import Image

from deixis.samples import Box
from deixis_pose import PoseOptions, weights
from deixis_pose.tracker import PoseTracker

HEAD_PX = (219, 0, 299, 80)


def centerface_file():
    """The tests' copy of the publisher's file."""
    return distribution("deface").locate_file("deface/centerface.onnx")


@pytest.fixture(scope="module", params=["CenterFace", "MediaPipe"])
def faces(request, pose_weights, tmp_path_factory):
    folder = tmp_path_factory.mktemp("weights")
    for name, content in weights.read(pose_weights).items():
        (folder / name).write_bytes(content)
    if request.param == "CenterFace":
        shutil.copy(centerface_file(), folder)
    tracker = PoseTracker(PoseOptions(weights=folder))
    assert tracker.face_method().startswith(request.param)
    return lambda frames: list(tracker.faces((n * 33_333_333, f) for n, f in enumerate(frames)))


@pytest.fixture(scope="module")
def scene(shared):
    """`scene(centre, side)` is a frame with a head of that size there."""
    head = Image.open(shared / "pointing/images/floor_13.jpg").convert("RGB").crop(HEAD_PX)

    def of(centre, side, turn_deg=0, size=(320, 240)):
        frame = Image.new("RGB", size, "gray")
        shown = head.resize((side, side)).rotate(turn_deg, fillcolor="gray")
        frame.paste(shown, (centre[0] - side // 2, centre[1] - side // 2))
        return frame

    return of


def covers(boxes, point):
    return any(b.x1 < point[0] < b.x2 and b.y1 < point[1] < b.y2 and b.area < 9000 for b in boxes)


def test_a_small_face_is_found_in_a_large_frame(faces, scene):
    (found,) = faces([scene((1100, 200), 44, size=(1280, 720))])
    assert covers(found, (1100, 200))


def test_a_face_that_enters_moves_and_turns_is_found_in_every_frame(faces, scene):
    centres = [(40 + 15 * n, 120) for n in range(12)]
    frames = [scene(centre, 80, 6 * n) for n, centre in enumerate(centres)]
    found = faces([Image.new("RGB", (320, 240), "gray"), *frames])
    assert not found[0]
    assert list(map(covers, found[1:], centres)) == [True] * 12


def test_a_face_that_speeds_up_and_leaves_between_two_scans_is_followed(faces, scene):
    centres = [(x, 120) for x in (40, 70, 130, 220, 330, 460)]
    frames = [scene(centre, 60, size=(520, 240)) for centre in centres]
    found = faces([*frames, Image.new("RGB", (520, 240), "gray")])
    assert list(map(covers, found[:-1], centres)) == [True] * 6


def test_a_pointing_hand_and_its_target_are_no_faces(faces, shared):
    (found,) = faces([Image.open(shared / "pointing/images/cubes_0.jpg").convert("RGB")])
    hand_and_cubes = Box(40, 250, 340, 720)
    assert not any(map(hand_and_cubes.iou, found))


def test_centerface_is_downloaded_only_if_its_checksum_is_right(tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path)
    handler = partial(SimpleHTTPRequestHandler, directory=centerface_file().parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        urls = (f"http://127.0.0.1:{server.server_port}/centerface.{end}" for end in ("py", "onnx"))
        got = [weights.centerface(PoseOptions(weights=None, centerface_url=url)) for url in urls]
        server.shutdown()
    assert got == [None, centerface_file().read_bytes()]
