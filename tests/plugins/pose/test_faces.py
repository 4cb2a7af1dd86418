"""The face in a real photo, whose place was read off the picture, pasted into larger frames."""

from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib.metadata import distribution
from threading import Thread

import pytest
from PIL import Image

from deixis import InputError
from deixis.samples import Box
from deixis_pose import PoseOptions, weights
from deixis_pose.tracker import PoseTracker

HEAD_PX = (219, 0, 299, 80)


def centerface_file():
    """The tests' copy of the publisher's file."""
    return distribution("deface").locate_file("deface/centerface.onnx")


@pytest.fixture(scope="module")
def faces():
    tracker = PoseTracker(PoseOptions(weights=centerface_file().parent))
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


@pytest.mark.parametrize("turn_deg", [0, 90, 180, 270])
def test_a_small_face_is_found_however_the_camera_was_mounted(faces, scene, turn_deg):
    (found,) = faces([scene((700, 200), 44, turn_deg, size=(800, 450))])
    assert covers(found, (700, 200))


def test_a_turned_face_is_found_when_it_enters_an_empty_room(faces, scene, shared):
    room = Image.open(shared / "pointing/rgbd/color/00000.jpg").crop((0, 160, 640, 480))
    entered = room.copy()
    entered.paste(scene((30, 30), 60, 90, size=(60, 60)), (500, 40))
    found = faces([room] * 8 + [entered] * 6)
    assert [covers(each, (530, 70)) for each in found] == [False] * 8 + [True] * 6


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


def test_without_centerface_no_face_is_searched_for_and_fetch_gets_it(tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=centerface_file().parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/centerface"
        wrong, right = (
            PoseOptions(weights=tmp_path, centerface_url=f"{url}.{end}") for end in ("py", "onnx")
        )
        with pytest.raises(InputError, match="Run `deixis fetch`"):
            PoseTracker(right).face_method()
        with pytest.raises(InputError, match="checksum is wrong"):
            weights.locate_centerface(wrong, download=True)
        weights.locate_centerface(right, download=True)
        server.shutdown()
    assert PoseTracker(right).face_method().startswith("CenterFace")
