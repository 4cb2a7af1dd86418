"""Real photos, and what can be made of them. Their boxes are model-labelled."""

import csv
import math

import numpy as np
import pytest
from PIL import Image, ImageOps

from deixis.cues import MissingCue, from_people, with_depth
from deixis.geometry import Camera, point_in_box
from deixis.testing.tracker import check_tracker
from deixis_pose import PoseOptions
from deixis_pose.tracker import PoseTracker

REALSENSE = Camera(640, 480, 617.25, 617.55, 317.39, 245.98)


@pytest.fixture(scope="module")
def tracker(pose_weights):
    return PoseTracker(PoseOptions(weights=pose_weights))


@pytest.fixture(scope="module")
def photo(shared):
    """`photo(name)` is the image, and the centre of what is pointed at."""
    folder = shared / "pointing"
    with (folder / "named.csv").open() as file:
        rows = {row["image"]: row for row in csv.DictReader(file)}

    def opened(name):
        if not (row := rows.get(f"images/{name}.jpg")):
            return Image.open(folder / f"nobody_points/{name}.jpg"), None
        centre = [(float(row[f"{axis}1"]) + float(row[f"{axis}2"])) / 2 for axis in "xy"]
        return Image.open(folder / row["image"]), np.array(centre)

    return opened


def miss_deg(ray, point):
    aim, to_point = (math.atan2(y - ray.y0, x - ray.x0) for x, y in (ray[2:4], point))
    return abs(math.degrees(math.remainder(aim - to_point, math.tau)))


def on_canvas(size, *placed):
    canvas = Image.new("RGB", size, "gray")
    for image, corner in placed:
        canvas.paste(image, corner)
    return canvas


def test_it_keeps_the_contract(tracker, photo):
    check_tracker(tracker, photo("floor_30")[0])


@pytest.mark.parametrize(("name", "source"), [("floor_30", "finger"), ("cubes_4", "hand")])
@pytest.mark.parametrize("change", ["none", "mirrored", "far"])
def test_the_ray_suits_the_view_and_meets_the_object(tracker, photo, name, source, change):
    image, target = photo(name)
    if change == "mirrored":
        image, target = ImageOps.mirror(image), (image.width - target[0], target[1])
    elif change == "far":
        corner = (image.width, image.height // 2)
        image = on_canvas((3 * image.width, 3 * image.height), (image, corner))
        target = target + corner
    cues, lacks = from_people(tracker.track(image))
    assert (cues.rays[0].source, cues.facing_camera, lacks) == (source, True, ())
    assert miss_deg(cues.rays[0], target) < 10


@pytest.mark.parametrize("name", ["floor_13", "floor_19"])
def test_a_slight_gesture_is_among_the_possible_rays(tracker, photo, name):
    image, target = photo(name)
    rays = from_people(tracker.track(image)).cues.possible_rays
    assert 0.05 < sum(each.chance for each in rays if miss_deg(each.ray, target) < 10) < 1


def test_a_wearers_small_hand_is_found_though_the_edge_cuts_its_wrist(tracker, photo):
    image, target = photo("cubes_4")
    own = image.rotate(180).crop((0, 0, 700, 680))
    cues, _ = from_people(tracker.track(on_canvas((2400, 1800), (own, (900, 1120)))))
    assert miss_deg(cues.rays[0], np.add(image.size, (900, 1120)) - target) < 10
    assert cues.facing_camera is False


@pytest.mark.parametrize("name", ["cubes_15", "cubes_16", "floor_00", "floor_57"])
def test_where_nobody_points_there_is_no_ray_and_a_reason(tracker, photo, name):
    cues, lacks = from_people(tracker.track(photo(name)[0]))
    assert cues.rays == ()
    assert lacks in ((MissingCue.NO_POINTING,), (MissingCue.NO_PERSON,))


def test_of_two_people_each_has_boxes_and_the_one_who_points_has_the_ray(tracker, photo):
    (resting, _), (pointing, target) = photo("floor_00"), photo("floor_30")
    people = tracker.track(on_canvas((1280, 560), (resting, (0, 80)), (pointing, (640, 80))))
    left, right = sorted(people, key=lambda person: person.box_px.x1)
    assert left.face_px.iou(left.face_px._make((240, 70, 300, 125))) > 0.3
    assert right.face_px.iou(right.face_px._make((925, 75, 990, 140))) > 0.3
    assert left.box_px.y2 > 400, "the body's box reaches the feet"
    cues, _ = from_people(people)
    assert (left.pointing, cues.speaker_px) == (None, right.box_px)
    assert miss_deg(cues.rays[0], np.add(target, (640, 80))) < 10


def test_a_small_picture_of_someone_who_points_gives_no_ray(tracker, photo):
    poster = photo("floor_30")[0].crop((180, 0, 500, 360))
    room = on_canvas((1920, 1440), (photo("floor_00")[0].resize((1920, 1440)), (0, 0)))
    room.paste(poster, (1400, 150))
    assert from_people(tracker.track(room)).cues.rays == ()


def test_with_depth_the_ray_is_in_space_and_nearest_to_the_object(tracker, shared, photo):
    depth = np.asarray(Image.open(shared / "pointing/rgbd/depth/00025.png"))
    seen = with_depth(from_people(tracker.track(photo("floor_25")[0])), depth, REALSENSE)
    mug, bananas, bowl = (
        seen.cues.ray_mm.angle_deg(point_in_box(box, depth, REALSENSE))
        for box in ((435, 378, 467, 424), (306, 411, 382, 470), (464, 307, 547, 365))
    )
    assert mug < min(bananas, bowl)
