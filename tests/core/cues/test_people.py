"""Cues from what a tracker found, and gaze that is carried from one view to another."""

from dataclasses import replace

import numpy as np
import pytest

from deixis.contracts.tracker import Person
from deixis.cues import MissingCue, Seen, from_people, with_depth
from deixis.cues.matching import with_gaze_of
from deixis.cues.observations import Observations, TrackedFrame
from deixis.geometry import Camera
from deixis.samples import Box, PossibleRay, Ray

CAMERA = Camera(200, 200, 200, 200, 100, 100)
RED, GREEN, BLUE = (200, 30, 30), (30, 170, 50), (40, 60, 200)


def person(height_px, points=True, x=40):
    pointing, head = Ray(x, 50, x + 50, 80) if points else None, Ray(x, 50, x + 9, 55, "head")
    box, joints = Box(x - 20, 30, x + 60, 190), {"SHOULDER_LEFT": (x, 70)}
    return Person(box, height_px, joints_px=joints, pointing=pointing, head=head)


@pytest.mark.parametrize(
    ("people", "x", "lacks"),
    [
        ([], None, (MissingCue.NO_PERSON,)),
        ([person(200, False)], None, (MissingCue.NO_POINTING,)),
        ([person(200, False), person(150, x=90)], 90, ()),
        (
            [person(120, x=90), person(200)],
            40,
            (MissingCue.SEVERAL,),
        ),  # a reflection is further away
        ([person(200, False), person(60, x=90)], None, (MissingCue.BACKGROUND,)),
    ],
)
def test_the_speaker_is_the_nearest_who_points(people, x, lacks):
    seen = from_people(people)
    assert ([ray.x0 for ray in seen.cues.rays], seen.lacks) == ([x, x] if x else [], lacks)


def test_the_rays_of_several_people_share_one_probability_and_the_nearer_has_more():
    def unsure(height_px, x):
        rays = (PossibleRay(Ray(x, 50, x + 50, 80), 0.5),)
        return replace(person(height_px, points=False, x=x), possible_rays=rays)

    far, near = unsure(100, x=90), unsure(200, x=40)
    cues, _ = from_people([far, near])
    # Their odds are 1 and 1/2, against 1 that nobody points.
    assert [each.chance for each in cues.possible_rays] == pytest.approx([0.4, 0.2])
    assert [each.speaker_px for each in cues.possible_rays] == [near.box_px, far.box_px]
    assert cues.rays == ()


def room():
    depth = np.full((200, 200), 4000, np.uint16)
    depth[30:190, 20:60] = 2000
    return depth


def test_depth_tells_apart_two_things_on_the_same_ray_in_the_image():
    depth = room()
    depth[77:84, 60:91] = 1600
    ray_mm = with_depth(from_people([person(200)]), depth, CAMERA).cues.ray_mm
    assert ray_mm.angle_deg((440, 180, 1200)) == pytest.approx(0, abs=0.01)
    assert ray_mm.angle_deg((880, 360, 2400)) > 30


def test_a_hand_that_depth_missed_gives_no_ray_in_space():
    seen = from_people([person(200)])
    assert with_depth(seen, room(), CAMERA) == with_depth(seen, 0 * room(), CAMERA) == seen


def test_a_life_size_poster_is_flat_in_depth():
    slanted = 1 / np.tile(np.linspace(1 / 1500, 1 / 3000, 200), (200, 1))
    assert with_depth(from_people([person(200)]), slanted, CAMERA) == Seen(lacks=(MissingCue.FLAT,))


def test_glasses_take_their_wearers_hand_and_not_someone_opposite():
    hand = replace(person(150, x=90), joints_px={}, head=None)
    observed = Observations((200, 200), tracked=[TrackedFrame(0, [person(200), hand])], gazes=[])
    assert observed.at(0).cues.rays == (hand.pointing,)


def table(size, *things, light=1.0):
    image = np.full((size, size, 3), (170, 150, 120), float)
    for colour, x, y, radius in things:
        image[y - radius : y + radius, x - radius : x + radius] = colour
    return (light * image).astype(np.uint8)


@pytest.mark.parametrize(
    ("things", "gaze_px", "found_px"),
    [
        ([(RED, 500, 300, 15), (BLUE, 100, 300, 15)], (105, 195), (500, 300)),
        ([(RED, 500, 300, 15), (RED, 100, 300, 15)], (105, 195), None),
        ([(BLUE, 100, 300, 15)], (105, 195), None),
        ([(RED, 500, 300, 15), (BLUE, 100, 300, 15)], (20, 20), None),
    ],
    ids=["matched", "two alike", "hidden", "the table"],
)
def test_gaze_is_carried_to_the_other_view_only_if_its_object_is_found(things, gaze_px, found_px):
    worn = table(400, (RED, 100, 200, 25), (BLUE, 300, 200, 25))
    cues, lacks = with_gaze_of(Seen(), table(640, *things, light=0.7), worn, gaze_px)
    assert cues.gaze_px == (found_px and pytest.approx(found_px, abs=3))
    assert lacks == (() if found_px else (MissingCue.NO_MATCH,))


def test_its_neighbours_tell_which_of_two_identical_things_is_looked_at_from_across_the_table():
    row = [(RED, 100), (BLUE, 200), (GREEN, 330), (RED, 480)]
    image = table(640, *((colour, x, 300, 15) for colour, x in row))
    worn = table(900, *((colour, 850 - 3 * x // 2, 400, 22) for colour, x in row))
    for x in (100, 480):
        cues, _ = with_gaze_of(Seen(), image, worn, (850 - 1.5 * x, 400))
        assert cues.gaze_px == pytest.approx((x, 300), abs=3)
