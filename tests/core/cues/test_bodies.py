"""A person 2 m from a pinhole camera, facing it. Their left is the image's right."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis import Session
from deixis.contracts.sensor import Device
from deixis.cues import MissingCue
from deixis.cues.pointing import apex_ns, gesture_of
from deixis.cues.seen import from_body
from deixis.cues.speaker import speaker_track
from deixis.geometry import Camera, Joint, Layout
from deixis.sessions import Body, Item, SessionWriter, StreamInfo

CAMERA = Camera(1000, 1000, 1000, 1000, 500, 500)
STANDING = {
    "SPINE_NAVEL": (0, 200, 0),
    "NECK": (0, -200, 0),
    "EYE_LEFT": (30, -400, 0),
    "EYE_RIGHT": (-30, -400, 0),
    "NOSE": (0, -370, -30),
    "EAR_LEFT": (80, -420, 80),
    "EAR_RIGHT": (-80, -420, 80),
    **{
        f"{joint}_{side}": (x, y, 0)
        for side, x in (("LEFT", 200), ("RIGHT", -200))
        for joint, y in (("SHOULDER", -200), ("ELBOW", 100), ("WRIST", 350), ("HANDTIP", 500))
    },
}
LEFT_OUT = {
    "ELBOW_LEFT": (500, -200, 0),
    "WRIST_LEFT": (740, -180, 0),
    "HANDTIP_LEFT": (900, -160, 0),
}
RIGHT_OUT = {name.replace("LEFT", "RIGHT"): (-x, y, z) for name, (x, y, z) in LEFT_OUT.items()}


def person(moved=(), unsure=(), level=1, id=1, z_mm=2000):
    joints, confidence = np.zeros((32, 3), np.float32), np.full(32, 2, np.uint8)
    for name, place in (STANDING | dict(moved)).items():
        joints[Joint[name]] = place
    confidence[[Joint[name] for name in unsure]] = level
    return Body(id, joints + np.float32([0, 0, z_mm]), np.zeros((32, 4), np.float32), confidence)


def rays(body, camera=CAMERA):
    return {ray.source: ray[:4] for ray in from_body(body, camera).cues.rays}


def test_the_ray_runs_from_between_the_eyes_through_the_pointing_fingertip():
    assert rays(person(LEFT_OUT))["finger"] == pytest.approx((500, 300, 950, 420))
    assert rays(person(RIGHT_OUT))["finger"] == pytest.approx((500, 300, 50, 420))


def test_joints_move_from_the_depth_camera_to_the_colour_camera():
    beside = Camera(1000, 1000, 1000, 1000, 500, 500, translation_mm=(-40, 0, 0))
    assert rays(person(LEFT_OUT), beside)["finger"] == pytest.approx((480, 300, 930, 420))


@pytest.mark.parametrize("joint", ["HANDTIP_LEFT", "EYE_RIGHT"])
def test_the_forearm_stands_in_when_a_joint_of_the_sight_line_is_unsure(joint):
    found = rays(person(LEFT_OUT, unsure=[joint]))
    assert "finger" not in found
    assert found["forearm"] == pytest.approx((750, 400, 870, 410))


@pytest.mark.parametrize(
    "pose",
    [{}, LEFT_OUT | RIGHT_OUT, {"ELBOW_LEFT": (220, 100, 0), "WRIST_LEFT": (80, -120, -100)}],
    ids=["hanging", "both arms out", "hand on the chest"],
)
def test_there_is_no_pointing_ray_when_nobody_points(pose):
    assert set(rays(person(pose))) == {"head"}
    assert from_body(person(pose), CAMERA).lacks == (MissingCue.NO_POINTING,)


def test_pointing_with_a_bent_elbow_counts():
    bent = {"WRIST_LEFT": (450, 100, 0), "HANDTIP_LEFT": (600, 100, 0)}
    assert "finger" in rays(person(bent))


def test_the_head_ray_follows_a_turned_head():
    turned = {"EAR_LEFT": (-80, -385, 80), "EAR_RIGHT": (-80, -385, -80), "NOSE": (30, -370, 0)}
    assert rays(person(turned))["head"] == pytest.approx((500, 300, 650, 300))


def test_pointing_straight_at_the_camera_gives_no_ray():
    on_sight_line = {
        "ELBOW_LEFT": (0, -360, -200),
        "WRIST_LEFT": (0, -320, -400),
        "HANDTIP_LEFT": (0, -280, -600),
    }
    assert MissingCue.NO_RAY in from_body(person(on_sight_line), CAMERA).lacks


def test_what_is_missing_is_named():
    lost = person(LEFT_OUT, unsure=["WRIST_LEFT", "WRIST_RIGHT", "EAR_LEFT"], level=0)
    assert from_body(lost, CAMERA).lacks == (MissingCue.NO_ARM, MissingCue.NO_HEAD)
    assert from_body(None, CAMERA).lacks == (MissingCue.NOBODY,)
    assert from_body(person(), None).lacks == (MissingCue.NO_CALIBRATION,)


@pytest.mark.parametrize(
    ("left", "facing"), [((200, 0), True), ((-200, 0), False), ((20, 200), None)]
)
def test_the_shoulders_tell_whether_the_speaker_faces_the_camera(left, facing):
    x, z = left
    turned = person({"SHOULDER_LEFT": (x, -200, z), "SHOULDER_RIGHT": (-x, -200, -z)})
    assert from_body(turned, CAMERA).cues.facing_camera is facing


@pytest.mark.filterwarnings("error")
@given(
    st.dictionaries(
        st.sampled_from(sorted(STANDING)),
        st.tuples(*[st.sampled_from([0, 200, -2000, -3000, np.nan, np.inf])] * 3),
    )
)
def test_no_body_gives_a_nan(moved):
    assert np.isfinite(list(rays(person(LEFT_OUT | moved)).values())).all()


def test_the_apex_is_the_middle_of_the_hold_and_not_a_slip_of_the_tracker():
    halfway = {"ELBOW_LEFT": (400, 20, 0), "WRIST_LEFT": (580, 200, 0)}
    slip = {"ELBOW_LEFT": (250, -500, 0), "WRIST_LEFT": (300, -750, 0)}
    poses = [{}, slip, {}, {}, halfway, *[LEFT_OUT] * 5, halfway, {}]
    assert apex_ns(enumerate(map(person, poses))) == 7
    assert apex_ns(enumerate(map(person, poses[:4]))) is None
    assert apex_ns([]) is None


def speaker(during, before=()):
    (who,) = {body.id for _, body in speaker_track([*enumerate(during)], [*before, *during])}
    return who


def test_the_speaker_is_not_a_passer_by_even_one_who_points_and_is_nearer_and_first_in_the_list():
    participant, visitor = person(id=1), person(LEFT_OUT, id=2, z_mm=1200)
    assert speaker([[visitor, participant]] * 2, [[participant]] * 20) == 1
    assert speaker_track([(0, [])], []) == []


def test_a_speaker_who_returns_under_a_new_id_is_told_from_the_operator_by_pointing():
    operator, returned = person(id=1, z_mm=1500), person(LEFT_OUT, id=7)
    assert speaker([[operator, returned]] * 10, [[operator]] * 10) == 7


def test_if_nobody_points_for_longer_than_a_slip_the_speaker_is_the_nearest():
    near, far, slip = person(id=1, z_mm=1500), person(id=2), person(LEFT_OUT, id=2)
    assert speaker([[far, near]] * 9 + [[slip, near]]) == 1


@pytest.fixture(scope="module")
def real_track(shared):
    """A Kinect's 37 s of someone who faces it and exercises both arms."""
    positions, orientations = (
        np.loadtxt(file, "f", delimiter=";", skiprows=1)[:, 2:].reshape(-1, 32, 4)
        for name in ("positions", "orientations")
        for file in [shared / f"devices/kinect_skeleton_csv/azure_{name}.csv"]
    )
    return [Body(1, p[:, 1:], o, p[:, 0]) for p, o in zip(positions, orientations, strict=True)]


def test_a_real_exercise_of_both_arms_seldom_reads_as_pointing(real_track):
    seen = [from_body(body, CAMERA) for body in real_track]
    assert sum(MissingCue.NO_POINTING in each.lacks for each in seen) > 0.9 * len(seen)
    assert all(each.cues.facing_camera for each in seen)
    assert np.isfinite([ray[:4] for each in seen for ray in each.cues.rays]).all()


def test_a_real_raised_arm_reads_as_pointing_once_the_other_hangs(real_track):
    found, hanging = [], [Joint.ELBOW_RIGHT, Joint.WRIST_RIGHT]
    for body in real_track[::5]:
        joints = body.joints_mm.copy()
        down = joints[Joint.SPINE_NAVEL] - joints[Joint.NECK]
        joints[hanging] = joints[Joint.SHOULDER_RIGHT] + np.outer([0.8, 1.5], down)
        found.append(gesture_of(body._replace(joints_mm=joints)))
    assert sum(bool(g) and g.arm.wrist == Joint.WRIST_LEFT for g in found) > 0.95 * len(found)


def test_the_head_ray_agrees_with_a_real_trackers_own_head_orientation(real_track):
    misses_deg = []
    for body in real_track[::5]:
        w, x, y, z = body.orientations_wxyz[Joint.HEAD]
        ahead = np.array([2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)])
        eyes = body.joints_mm[[Joint.EYE_LEFT, Joint.EYE_RIGHT]].mean(0)
        theirs = np.diff(CAMERA.project([eyes, eyes + 300 * ahead]), axis=0)[0]
        x0, y0, x1, y1 = rays(body)["head"]
        misses_deg.append(abs(np.angle(complex(x1 - x0, y1 - y0) / complex(*theirs), deg=True)))
    assert np.median(misses_deg) < 5


@pytest.mark.parametrize("named", ["coco", "mediapipe", ["hip_left", "hip_right", *STANDING]])
def test_a_skeleton_in_another_layout_is_stored_and_points_alike(tmp_path, named):
    hips = {"HIP_LEFT": (100, 300, 0), "HIP_RIGHT": (-100, 300, 0)}
    kinect, joints = person(LEFT_OUT | hips), Layout.of({"layout": named}).joints
    rows = [Joint.__members__.get(name, 0) for name in joints]
    body = Body(1, kinect.joints_mm[rows], kinect.orientations_wxyz[rows], kinect.confidence[rows])
    with SessionWriter.create(tmp_path / "s", "P01") as session:
        stream = StreamInfo("skeleton", "skeleton", details={"layout": named})
        session.add_device("exo", Device([stream])).write([Item("skeleton", 0, (body,))])
    stored = Session(tmp_path / "s").streams["exo.skeleton"]
    [(_, speaker)] = speaker_track([(0, stored[0].data)], [], Layout.of(stored.details))
    source, ray = (
        ("forearm", (750, 400, 870, 410)) if named == "coco" else ("finger", (500, 300, 950, 420))
    )
    assert rays(speaker)[source] == pytest.approx(ray)
