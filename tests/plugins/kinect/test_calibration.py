import json

import cv2
import numpy as np
import pytest

from deixis import InputError
from deixis.geometry import point_at_pixel
from deixis_kinect.calibration import Calibration


@pytest.fixture
def calibration(shared):
    return lambda name: Calibration((shared / "devices" / name).read_bytes())


def test_microsofts_test_vector(calibration):
    unit = calibration("kinect_sdk_calibration/unit_test_calibration.json")
    depth, color = unit.depth("wfov-binned"), unit.color("2160p")

    in_depth_mm = depth.unproject((256, 256), 1000)
    in_color_mm = color.from_depth_frame(in_depth_mm)
    wall_mm = np.full((512, 512), 1000, np.uint16)

    assert in_depth_mm == pytest.approx((-2.45376, -1.66108, 1000), abs=0.001)
    assert in_color_mm == pytest.approx((-37.62917, 63.39478, 1001.46521), abs=0.001)
    assert color.project(in_color_mm) == pytest.approx((1835.689, 1206.290), abs=0.01)
    back_mm = point_at_pixel((1835.689, 1206.290), wall_mm, color, depth)
    assert back_mm == pytest.approx(in_color_mm, abs=0.5)


def test_a_real_lens_agrees_with_opencv_out_to_the_corners(calibration):
    unit = calibration("kinect_pyk4a/calibration.json")
    stored = unit.json["CalibrationInformation"]["Cameras"][1]
    lens = np.array(stored["Intrinsics"]["ModelParameters"])
    cx, cy, fx, fy = lens[:4] * (1920, 1440, 1920, 1440) - (0.5, 180.5, 0, 0)
    points_mm = np.random.default_rng(0).uniform((-1000, -600, 1000), (1000, 600, 1100), (200, 3))
    expected, _ = cv2.projectPoints(
        points_mm,
        np.reshape(stored["Rt"]["Rotation"], (3, 3)),
        1000 * np.array(stored["Rt"]["Translation"]),
        np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]),
        lens[[4, 5, 13, 12, 6, 7, 8, 9]],
    )

    color = unit.color("1080p")

    assert color.project(color.from_depth_frame(points_mm)) == pytest.approx(
        expected[:, 0], abs=0.01
    )


@pytest.mark.parametrize(
    "name", ["kinect_pyk4a/calibration", "kinect_sdk_calibration/TestCalibration"]
)
def test_every_pixel_that_a_camera_fills_has_a_ray(calibration, name):
    unit = calibration(f"{name}.json")
    for camera in (unit.color("720p"), unit.color("3072p"), unit.depth("nfov"), unit.depth("wfov")):
        grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 21)] * 2), -1).reshape(-1, 2)
        if camera.width == 1024:  # the wide image is a disc
            grid = grid[np.hypot(*(grid - 0.5).T) < 0.48]
        pixels = grid * (camera.width - 1, camera.height - 1)

        assert camera.project(camera.unproject(pixels)) == pytest.approx(pixels, abs=0.001)


def test_a_pre_retail_lens_has_a_centre_of_distortion_and_half_the_cross_terms(calibration):
    stored = calibration("kinect_sdk_calibration/TestCalibration.json").json
    lens = stored["CalibrationInformation"]["Cameras"][0]["Intrinsics"]
    lens["ModelParameters"] = [0.5, 0.5, 1, 1, 0, 0, 0, 0, 0, 0, 0.1, 0, 0, 0.01]

    pixel = Calibration(json.dumps(stored).encode()).depth("wfov").project((0.3, 0.5, 1))

    # About the centre, x = 0.2 and y = 0.5: xy = 0.1, and r² + 2y² = 0.79.
    assert pixel == pytest.approx(511.5 + 1024 * np.array([0.3 + 0.001, 0.5 + 0.0079]))


@pytest.mark.parametrize("raw", [b"", b"[]", b'{"CalibrationInformation": {"Cameras": []}}'])
def test_a_damaged_calibration_is_refused(raw):
    with pytest.raises(InputError, match="unreadable"):
        Calibration(raw)
