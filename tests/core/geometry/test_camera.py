import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis import InputError
from deixis.geometry import PARENTS, Camera, Joint

PINHOLE = Camera(640, 480, 500, 400, 320, 240)
BENT = Camera(640, 480, 500, 400, 320, 240, (0.3, -0.2, 0.001, -0.002, 0.05), max_radius=1)


def test_a_pinhole_projects_by_similar_triangles():
    assert PINHOLE.project([[100, -50, 1000], [0, 0, 5]]).tolist() == [[370, 220], [320, 240]]
    assert PINHOLE.unproject((370, 220), 2000) == pytest.approx([200, -100, 2000])


@given(st.floats(0, 639), st.floats(0, 479), st.floats(200, 9000))
def test_unprojecting_undoes_the_lens(x, y, z_mm):
    assert BENT.project(BENT.unproject((x, y), z_mm)) == pytest.approx((x, y), abs=0.001)


def test_points_behind_the_camera_or_beyond_its_lens_are_in_no_image():
    pixels = BENT.project([[0, 0, -1], [0, 0, 0], [1.1, 0, 1], [np.nan, 0, 1], [0, 0, 1]])

    assert np.isnan(pixels[:4]).all()
    assert BENT.contains(pixels).tolist() == [False, False, False, False, True]
    assert np.isnan(BENT.unproject((5000, 0))).all()


def test_a_pose_takes_points_from_the_depth_cameras_frame_and_back():
    quarter_turn = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
    camera = Camera(9, 9, 1, 1, 4, 4, rotation=quarter_turn, translation_mm=(10, 0, 0))

    assert camera.from_depth_frame((1, 2, 3)).tolist() == [8, 1, 3]
    assert camera.to_depth_frame((8, 1, 3)).tolist() == [1, 2, 3]


def test_resizing_keeps_the_images_corners():
    corner = PINHOLE.unproject((639.5, -0.5))

    assert PINHOLE.resized(64, 96).project(corner) == pytest.approx((63.5, -0.5))


def test_a_camera_survives_json_and_a_newer_form_is_refused():
    stored = json.loads(json.dumps(BENT.to_json()))

    assert Camera.from_json(stored) == BENT
    with pytest.raises(InputError, match="newer"):
        Camera.from_json(stored | {"version": 2})


@pytest.mark.parametrize(
    "fault", [{"fx": 0}, {"cy": float("nan")}, {"distortion": [1, 2]}, {"focal": 1}, {"fx": "a"}]
)
def test_impossible_values_are_refused(fault):
    with pytest.raises(InputError, match="camera"):
        Camera.from_json(PINHOLE.to_json() | fault)


def test_joints_are_those_of_the_body_tracker(shared):
    from pykinect_azure import K4ABT_SEGMENT_PAIRS

    with (shared / "devices/kinect_skeleton_csv/azure_positions.csv").open() as table:
        names = [column.split()[0] for column in table.readline().split(";")[2::4]]

    assert [joint.name for joint in Joint] == names
    assert dict(K4ABT_SEGMENT_PAIRS) == PARENTS
