"""The scene: a wall at 3 m, and before it at 1 m a card that spans x and y from -100 to 100 mm."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis import InputError
from deixis.geometry import Camera, point_at_pixel, point_in_box

DEPTH = Camera(640, 576, 500, 500, 319.5, 287.5)
COLOR = Camera(1920, 1080, 1000, 1000, 959.5, 539.5, translation_mm=(-60, 0, 0))
CARD_PX = (800, 440, 1000, 640)


@pytest.fixture
def scene():
    depth_mm = np.full((576, 640), 3000, np.uint16)
    depth_mm[238:338, 270:370] = 1000
    return depth_mm


@pytest.mark.parametrize(
    ("pixel", "expected_mm"),
    [
        ((899.5, 539.5), (-60, 0, 1000)),
        # The depth camera sees the wall in the first direction, and the card in the second.
        ((809.5, 539.5), (-150, 0, 1000)),
        ((1049.5, 549.5), (270, 30, 3000)),
    ],
)
def test_a_pixel_gives_the_surface_that_the_colour_camera_sees(scene, pixel, expected_mm):
    assert point_at_pixel(pixel, scene, COLOR, DEPTH) == pytest.approx(expected_mm)


def test_wall_that_the_card_hides_from_the_depth_camera_has_no_point(scene):
    assert point_at_pixel((1020, 540), scene, COLOR, DEPTH) is None


@given(st.floats(500, 1400), st.floats(100, 1000))
def test_a_slanted_floor_is_met_within_millimetres(x, y):
    # z = 1500 + x / 2 in the depth camera's frame.
    depth_mm = np.tile(1500 / (1 - (np.arange(640) - 319.5) / 1000), (576, 1))

    x_mm, _, z_mm = point_at_pixel((x, y), depth_mm, COLOR, DEPTH)

    assert z_mm == pytest.approx(1500 + (x_mm + 60) / 2, abs=5)


def test_a_loose_box_with_a_hole_in_its_middle_still_gives_its_object(scene):
    scene[278:298, 310:330] = 0
    loose_px = np.add(CARD_PX, (-60, -60, 60, 60))

    assert point_at_pixel((899.5, 539.5), scene, COLOR, DEPTH) is None
    assert point_in_box(loose_px, scene, COLOR, DEPTH) == pytest.approx((-60, 0, 1000))


def test_aligned_depth_may_have_another_scale():
    depth_mm = np.full((108, 192), 3000.0)
    depth_mm[44:64, 80:100] = 1000

    assert point_in_box(CARD_PX, depth_mm, COLOR) == pytest.approx((-60, 0, 1000))


@pytest.mark.parametrize("hole", [0, np.nan, np.inf, -1])
@pytest.mark.parametrize("depth_camera", [None, DEPTH])
def test_holes_give_none(hole, depth_camera):
    depth_mm = np.full((576, 640), hole)

    assert point_at_pixel((900, 500), depth_mm, COLOR, depth_camera) is None
    assert point_in_box(CARD_PX, depth_mm, COLOR, depth_camera) is None


@pytest.mark.parametrize("box_px", [(-90, 0, -10, 50), (5, 5, 5, 5), (0, 0, 50, 50), (np.nan,) * 4])
def test_places_outside_either_image_give_none(scene, box_px):
    assert point_in_box(box_px, scene, COLOR, DEPTH) is None
    assert point_at_pixel(box_px[:2], scene, COLOR, DEPTH) is None


def test_a_colour_picture_of_depth_is_refused():
    with pytest.raises(InputError, match="height, width"):
        point_at_pixel((1, 1), np.ones((4, 4, 3)), COLOR)
