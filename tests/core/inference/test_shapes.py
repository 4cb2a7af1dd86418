"""Masks and points of a red ring that floats 0.2 m before a wall, with a stand-in masker."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from deixis import InputError
from deixis.geometry import Camera
from deixis.geometry.clouds import MOST_POINTS, object_points
from deixis.inference.shapes import Shapes
from deixis.predictions import Prediction
from deixis.samples import Box, Picture
from tests.fakes.maskers import PaintMasker

CAMERA = Camera(320, 240, 400, 400, 159.5, 119.5)
ROWS, COLUMNS = np.mgrid[:240, :320]
RADIUS_PX = np.hypot(COLUMNS - 199.5, ROWS - 119.5)
RING = (RADIUS_PX > 21) & (RADIUS_PX < 40)
DEPTH_MM = np.where(RING, 1000, 1200).astype(np.uint16)
IMAGE = Image.fromarray(np.where(RING[..., None], np.uint8([255, 0, 0]), np.uint8(200)))
PICTURE = Picture(Path(), "ring", 320, 240, IMAGE)
ANSWER = Prediction(box=Box(160, 80, 240, 160), decision="act", point_mm=(120, 0, 1200))


def test_the_point_lies_on_the_object_and_not_in_its_hole():
    found = Shapes(PaintMasker()).add(ANSWER, PICTURE, mask=True, depth=DEPTH_MM, camera=CAMERA)
    x_mm, y_mm, z_mm = found.point_mm
    assert (np.hypot(x_mm - 100, y_mm), z_mm) == pytest.approx((53, 1000), abs=3)
    assert found.size_mm == pytest.approx((200, 200, 0), abs=8)
    assert np.array_equal(found.mask, RING)
    assert (found.points_mm.shape, set(found.points_mm[:, 2])) == ((RING.sum(), 3), {1000})
    assert np.array_equal(Prediction.from_json(found.to_json()).mask, RING)


def test_depth_alone_gives_the_point_and_the_size_and_a_mask_is_made_once():
    shapes = Shapes(masker := PaintMasker())
    assert (shapes.add(ANSWER, PICTURE), masker.calls) == (ANSWER, 0)
    for _ in range(2):
        found = shapes.add(ANSWER, PICTURE, depth=DEPTH_MM, camera=CAMERA)
    assert (found.point_mm[2], found.mask, found.points_mm, masker.calls) == (1000, None, None, 1)


def test_without_the_maskers_weights_the_answer_stands_and_says_why():
    class Unfetched(PaintMasker):
        def mask(self, image, box_px):
            raise InputError("run `deixis fetch`")

    found = Shapes(Unfetched()).add(ANSWER, PICTURE, mask=True, depth=DEPTH_MM, camera=CAMERA)
    assert (found.point_mm, found.mask) == (ANSWER.point_mm, None)
    assert found.notes == ("there is no mask: run `deixis fetch`",)


@pytest.mark.parametrize("wall_mm", [1030, 3000])
def test_what_a_loose_mask_takes_of_the_background_is_left_out(wall_mm):
    points_mm = object_points(RADIUS_PX < 43, np.where(RING, 1000, wall_mm), CAMERA, None)
    assert set(points_mm[:, 2]) == {1000}


def test_a_sheet_that_lies_flat_keeps_its_points_up_to_a_limit():
    points_mm = object_points(RADIUS_PX < 100, np.full((240, 320), 900.0), CAMERA, None)
    assert len(points_mm) == pytest.approx(MOST_POINTS, rel=0.05)


def test_depth_from_a_camera_beside_the_colour_camera():
    """It sits 50 mm to the left, so it sees the ring 20 px further right, and at half the size."""
    colour = Camera(320, 240, 400, 400, 159.5, 119.5, translation_mm=(-50, 0, 0))
    points_mm = object_points(RING, np.roll(DEPTH_MM, 20, 1)[::2, ::2], colour, CAMERA)
    assert points_mm.mean(0) == pytest.approx((100, 0, 1000), abs=3)
