"""Cues from simulated sessions, against the truth that the rig drew them from."""

import math

import pytest

from deixis import Session
from deixis.cues import SessionCues
from deixis.cues.seen import Seen
from deixis.samples import Box
from deixis.study import Timeline
from deixis_simulator.acts import EXO, LOOK_S, POINT_S
from deixis_simulator.rig import VIRTUAL_START_NS
from tests.fakes.simulated import record_session, synchronizer


def recorded(folder, **options):
    path, script = record_session(folder, fps=5, **options)
    session = Session(path)
    return session, script, SessionCues(Timeline(session, synchronizer().synchronize(session)))


def true_boxes(session, view):
    labels = (item.data for item in session.streams["rig.labels"])
    return [Box(*label["box"]) for label in labels if label["view"] == view]


def test_rays_are_the_participants_and_aim_at_the_target_while_others_point_too(tmp_path):
    streams = ["exo.color", "exo.skeleton"]
    session, script, cues = recorded(
        tmp_path, light=True, streams=streams, interactions=15, bystanders=0.6, pointing=0.7
    )
    misses_deg = []
    for number, box in enumerate(true_boxes(session, "exo.color")):
        seen = cues.at("exo.color", script.canonical_frame("exo.color", number))
        *pointing, head = seen.cues.rays
        assert seen.cues.facing_camera
        assert abs(head.x0 - 32) < 6, "the participant stands in the middle, and visitors aside"
        assert len(pointing) == script.act(number).apex.raised
        for x0, y0, x1, y1, _ in pointing:
            wanted = math.atan2((box.y1 + box.y2) / 2 - y0, (box.x1 + box.x2) / 2 - x0)
            misses_deg.append(abs(math.degrees(math.atan2(y1 - y0, x1 - x0) - wanted)))
    assert sorted(misses_deg)[len(misses_deg) // 2] < 8


def test_gaze_and_depth_find_the_target(tmp_path):
    session, script, cues = recorded(tmp_path, interactions=2)
    for number in range(2):
        box = true_boxes(session, "ego.scene")[number]
        x, y = cues.at("ego.scene", script.canonical_frame("ego.scene", number)).cues.gaze_px
        assert math.dist((x, y), ((box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2)) < 20

        frame = script.canonical_frame("exo.color", number)
        point_mm = cues.depth_at("exo.color", frame).point_mm(
            true_boxes(session, "exo.color")[number]
        )
        centre_mm = EXO.in_frame(script.act(number).target.centre_mm)
        assert math.dist(point_mm, centre_mm) < 100, "depth sees the near side of a thing"
    assert cues.depth_at("ego.scene", 0) is None


@pytest.mark.parametrize(("pointing", "held_s"), [(1, POINT_S[1:3]), (0, LOOK_S[1:3])])
def test_the_canonical_moment_is_the_apex_or_else_the_fixation(tmp_path, pointing, held_s):
    _, _, cues = recorded(tmp_path, light=True, interactions=1, pointing=pointing)
    moment_ns = cues.canonical_moment(VIRTUAL_START_NS, VIRTUAL_START_NS + 3_500_000_000)
    assert (moment_ns - VIRTUAL_START_NS) / 1e9 == pytest.approx(sum(held_s) / 2, abs=0.25)


def test_a_plain_camera_has_no_cues_and_no_moment(tmp_path):
    _, _, cues = recorded(tmp_path, light=True, interactions=1, streams=["exo.color"])
    assert cues.at("exo.color", 3) == Seen()
    assert cues.canonical_moment(0, 2 * VIRTUAL_START_NS) is None
