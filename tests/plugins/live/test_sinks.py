"""Sinks and coordinates, on a made-up feed and made-up answers."""

import json
import time
from threading import Event

import numpy as np
import pytest

from deixis import Component, InputError, hookimpl
from deixis.contracts.sink import Sink
from deixis.geometry import Camera, Transform
from deixis.live.feed import Feed, FeedItem
from deixis.live.sinks import Sinks
from deixis.sessions import Body, StreamInfo, host_ns
from deixis.spec import load_spec
from deixis.testing.sink import check_sink

S = 10**9
STAMP_NS = 1_700_000_000 * S
FORWARD = (-0.5, 0.5, -0.5, 0.5)
CAMERA = Camera(64, 48, 50, 40, 31.5, 23.5).to_json()
STREAMS = {
    "robot.color": StreamInfo("color", "video", details={"camera": CAMERA, "frame": "optical"}),
    "robot.skeleton": StreamInfo("skeleton", "skeleton"),
    "robot.tf": StreamInfo("tf", "transforms", details={"topic": "/tf"}),
}
PLAIN = {"exo.color": StreamInfo("color", "video", details={"camera": CAMERA})}


def answer(stamp_ns=STAMP_NS, **changes):
    other = {"box": [0, 0, 5, 8], "score": 0.1, "point_mm": [-300, 0, 2000]}
    found = {"box": [30, 20, 40, 24], "point_mm": [100, 50, 1000], "alternatives": [other]}
    shot = {"stamp_ns": stamp_ns, "host_ns": host_ns(), "size_px": [64, 48]}
    return {"text": "that cup", "notes": [], **found, **shot, **changes}


def tf(*links):
    return FeedItem("robot.tf", 0, {"transforms": [link.to_json() for link in links]})


def frame(seconds):
    time_ns = round(seconds * S)
    return FeedItem("robot.color", S + time_ns, np.zeros((48, 64, 3), np.uint8), STAMP_NS + time_ns)


DRIVING = tf(
    Transform("base_link", "optical", (0, 0, 1200), FORWARD),
    Transform("odom", "base_link", (0, 0, 0), stamp_ns=STAMP_NS - S // 2),
    Transform("odom", "base_link", (1000, 0, 0), stamp_ns=STAMP_NS + S // 2),
)


class Kept(Sink):
    previews = True

    def __init__(self):
        self.answers, self.shown, self.came = [], [], Event()

    def send(self, answer):
        self.answers.append(answer)
        self.came.set()

    def show(self, preview):
        self.shown.append(preview)
        self.came.set()


def opened(sinks, items=(), streams=STREAMS, **live):
    class Plugin:
        @hookimpl
        def deixis_sinks(self):
            return [Component(name, lambda _, sink=sink: sink) for name, sink in sinks.items()]

    spec = load_spec({"live": {"sinks": list(sinks), **live}}, plugins=[Plugin()])
    return Sinks(spec.sections.live, Feed(streams, items))


def placed(told, items=(), **options):
    with opened({"kept": (kept := Kept())}, items, **options) as sinks:
        list(sinks.feed.items)
        sinks.send(told)
    return kept.answers[0]


def test_by_default_points_are_in_the_cameras_frame_and_have_sizes():
    found = placed(answer())
    assert (found["frame"], found["stamp_ns"]) == ("optical", STAMP_NS)
    assert abs(found["unix_ns"] - time.time_ns()) < 60 * S
    assert (found["point_mm"], found["size_mm"]) == ([100, 50, 1000], [200, 100, 100])
    assert found["alternatives"][0]["size_mm"] == [200, 400, 200]


def test_every_point_goes_through_tf_at_the_frames_time():
    found = placed(answer(), [DRIVING], frame="odom")
    assert found["frame"] == "odom"
    assert found["point_mm"] == pytest.approx([1500, -100, 1150])
    assert found["alternatives"][0]["point_mm"] == pytest.approx([2500, 300, 1200])
    assert found["camera_xyzw"] == pytest.approx(FORWARD)


def test_a_fixed_pose_places_a_camera_that_tf_does_not_know():
    pose = {"translation_mm": [0, 0, 1200], "rotation_xyzw": FORWARD}
    found = placed(answer(), streams=PLAIN, frame="base_link", camera_pose=pose)
    assert found["point_mm"] == pytest.approx([1000, -100, 1150])


def test_such_a_camera_on_a_moving_part_is_looked_up_by_the_wall_clock():
    links = [
        Transform("odom", "head", (7, 0, 0), stamp_ns=time.time_ns() + n * S) for n in range(-2, 30)
    ]
    pose = {"parent": "head", "translation_mm": [0, 0, 0], "rotation_xyzw": [0, 0, 0, 1]}
    streams = PLAIN | {"robot.tf": STREAMS["robot.tf"]}
    found = placed(
        answer(stamp_ns=5), [tf(*links)], streams=streams, frame="odom", camera_pose=pose
    )
    assert found["point_mm"] == pytest.approx([107, 50, 1000])


@pytest.mark.parametrize(
    ("name", "said"),
    [("odom", '/tf: the transform from "odom" to "base_link" is stale'), ("map", "known frames")],
)
def test_without_a_transform_there_is_no_point_and_it_is_said_at_once(capsys, name, said):
    found = placed(answer(STAMP_NS + 3 * S), [DRIVING, *map(frame, range(9))], frame=name)
    assert found["point_mm"] is found["alternatives"][0]["point_mm"] is None
    assert len(found["notes"]) == 1
    assert said in found["notes"][0]
    assert capsys.readouterr().err.count(said) == 1


def test_a_frame_that_nothing_leads_to_is_refused_before_the_start():
    with pytest.raises(InputError, match=r'nothing says where "exo\.color" is in "base_link"'):
        opened({"kept": Kept()}, streams=PLAIN, frame="base_link")


def test_a_sink_that_hangs_or_fails_holds_up_no_other(capsys, monkeypatch):
    monkeypatch.setattr("deixis.live.sinks.PATIENCE_S", 0.2)
    hung, broken, kept, released = Kept(), Kept(), Kept(), Event()
    hung.send, broken.send = lambda _: released.wait(), lambda told: told.clear() or 1 / 0
    with opened({"hung": hung, "broken": broken, "kept": kept}) as sinks:
        for number in range(150):
            sinks.send(answer(text=number))
            assert kept.came.wait(30)
            kept.came.clear()
    released.set()
    assert [each["text"] for each in kept.answers] == list(range(150))
    said = capsys.readouterr().err
    assert said.count("broken failed: ZeroDivisionError") == 1
    assert said.count("hung is 100 answers behind") == 1
    assert "hung hangs, with 100 more" in said


def test_it_ends_when_nobody_reads_any_more():
    def send(_):
        raise BrokenPipeError

    (sink := Kept()).send, sink.previews = send, False
    with opened({"pipe": sink}, iter(lambda: frame(0), None)) as sinks:
        sinks.send(answer())
        deadline_s = time.monotonic() + 30
        assert all(time.monotonic() < deadline_s for _ in sinks.feed.items)


def test_a_preview_has_the_frame_and_its_skeletons_in_pixels():
    joints_mm = np.tile(np.float32([100, 0, 1000]), (32, 1))
    seen = np.arange(32) == 3
    body = FeedItem("robot.skeleton", S, (Body(1, joints_mm, np.zeros((32, 4)), seen),))
    with opened({"kept": (kept := Kept())}, [body, frame(0), frame(0.05)]) as sinks:
        list(sinks.feed.items)
        assert kept.came.wait(30)
    (preview,) = kept.shown
    assert (preview.image.shape, preview.skeletons) == ((48, 64, 3), [{"NECK": (37, 24)}])


def test_stdout_is_the_default_and_keeps_stamps_exact(capsys):
    (part,) = load_spec({}).sections.live.sinks
    check_sink(part.build)
    lines = capsys.readouterr().out.splitlines()
    assert json.loads(lines[0])["stamp_ns"] == 1_700_000_000_123_456_789


def test_the_check_finds_a_sink_that_needs_depth():
    (sink := Kept()).send = lambda told: told["point_mm"][0]
    with pytest.raises(AssertionError, match="must take every answer"):
        check_sink(lambda: sink)


def test_an_objects_points_and_a_free_spot_go_through_tf_and_its_size_stays():
    cup = answer(size_mm=[80, 90, 70], points_mm=[[100, 50, 1000], [110, 50, 1020]])
    spot = answer(box=None, point_px=[3, 4], alternatives=[])
    found = placed(cup | {"references": [cup, spot]}, [DRIVING], frame="odom")
    for each in (found, found["references"][0]):
        assert each["points_mm"] == [[1500, -100, 1150], [1520, -110, 1150]]
        assert each["size_mm"] == [80, 90, 70]
    assert found["references"][1]["point_mm"] == pytest.approx([1500, -100, 1150])
    lost = placed(cup, [DRIVING], frame="map")
    assert lost["point_mm"] is lost["points_mm"] is None
