"""Object ids, on a drawn table with a grain, on which three red squares look alike."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from deixis.inference.identities import ObjectIds
from deixis.predictions import Prediction
from deixis.samples import Box, Picture

GRAIN = np.random.default_rng(0).integers(100, 160, (30, 40), np.uint8)
THREE = {200: "red", 260: "red", 320: "red"}


@pytest.fixture
def id_at():
    ids = ObjectIds()

    def ask(x_px, things=THREE, pan_px=0, roll_deg=0, decision="act"):
        image = Image.fromarray(GRAIN).resize((640, 480)).convert("RGB")
        for x, colour in things.items():
            ImageDraw.Draw(image).rectangle((x - 20, 220, x + 20, 260), colour)
        image = image.rotate(roll_deg, translate=(pan_px, 0), fillcolor="grey")
        picture = Picture(Path(), repr((things, pan_px, roll_deg)), 640, 480, image)
        box = Box(x_px + pan_px - 20, 220, x_px + pan_px + 20, 260)
        return ids.assign(Prediction(box=box, decision=decision), picture).object_id

    return ask


@pytest.mark.parametrize(("pan_px", "roll_deg"), [(0, 0), (15, 2), (60, 0), (-60, -1)])
def test_look_alikes_keep_their_ids_even_if_one_comes_to_anothers_pixels(id_at, pan_px, roll_deg):
    assert [id_at(x) for x in THREE] == [1, 2, 3]
    assert [id_at(x, THREE, pan_px, roll_deg) for x in (320, 200, 260)] == [3, 1, 2]


def test_another_object_in_the_same_place_gets_a_new_id(id_at):
    assert [id_at(200), id_at(200, THREE | {200: "blue"})] == [1, 2]


def test_an_object_that_was_moved_keeps_its_id(id_at):
    assert [id_at(200), id_at(450, {260: "red", 320: "red", 450: "red"})] == [1, 1]


def test_a_look_alike_does_not_inherit_the_id_of_an_object_that_was_taken_away(id_at):
    assert [id_at(200), id_at(260, {260: "red", 320: "red"})] == [1, 2]


def test_what_is_absent_has_no_id(id_at):
    assert id_at(200, decision="absent") is None
