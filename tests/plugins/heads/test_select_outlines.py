"""Rays from an arm's outline, unlikely rays, and what is excluded: with a detector and a masker
that go by colour, on drawn scenes."""

import math

import numpy as np
import pytest
from PIL import Image, ImageDraw

import deixis
from deixis import Component, InputError, hookimpl
from deixis.contracts.detector import Detections, Detector
from deixis.contracts.masker import Masker
from deixis.contracts.tracker import Person, Tracker
from deixis.samples import Box, PossibleRay, Ray
from deixis_heads.select.arms import arm_of

SIZE_PX = 640, 480
LEFT, RIGHT, FAR = Box(215, 195, 265, 245), Box(375, 195, 425, 245), Box(560, 30, 610, 80)
CUPS = {(255, 0, 0): LEFT, (0, 255, 0): RIGHT, (0, 0, 255): FAR}
GLOVE = (0, 0, 0)


def drawn(tip_px=None):
    """Three cups, and a gloved arm that tapers from the lower edge to this point."""
    image = Image.new("RGB", SIZE_PX, "white")
    pen = ImageDraw.Draw(image)
    for colour, box in CUPS.items():
        pen.rectangle(box, colour)
    if tip_px:
        pen.polygon([(250, 480), (390, 480), tip_px], GLOVE)
    return image


def pixels_of(image, colour):
    return (np.asarray(image) == colour).all(axis=-1)


class ByColour(Detector):
    def __init__(self, options):
        pass

    def detect(self, image, phrases):
        arm = ("hand", "arm", "sleeve", "glove", "person")
        matches = []
        for colour, names in {**dict.fromkeys(CUPS, ("cup",)), GLOVE: arm}.items():
            if box := Image.fromarray(pixels_of(image, colour)).getbbox():
                matches += [(box, each, 0.9) for each in phrases if each.split()[-1] in names]
        return Detections.from_matches(matches, phrases)


class Gloves(Masker):
    calls, has_weights = 0, True

    def __init__(self, options, features):
        pass

    def mask(self, image, box_px):
        Gloves.calls += 1
        if not self.has_weights:
            raise InputError("its weights are missing.")
        return pixels_of(image, GLOVE)


class Told(Tracker):
    people = ()

    def __init__(self, options):
        pass

    def track(self, image):
        return self.people


class Plugin:
    @hookimpl
    def deixis_detectors(self):
        return [Component("colour", ByColour)]

    @hookimpl
    def deixis_maskers(self):
        return [Component("gloves", Gloves)]

    @hookimpl
    def deixis_trackers(self):
        return [Component("told", Told)]


def load(**overrides):
    parts = {"model.detector": "colour", "features.masker": "gloves", "prepare.tracker": "told"}
    return deixis.load(overrides=parts | overrides, plugins=[Plugin()])


def is_in(answer, box):
    return answer.box.iou(box) > 0.8


@pytest.mark.parametrize("turns", range(4))
def test_an_outline_points_away_from_whichever_edge_it_comes_in_from(turns):
    mask = np.rot90(pixels_of(drawn((320, 200)), GLOVE), turns)
    ray = arm_of(mask).ray
    aim_deg = math.degrees(math.atan2(ray.y0 - ray.y1, ray.x1 - ray.x0))
    assert abs(math.remainder(aim_deg - 90 * (turns + 1), 360)) < 5


@pytest.mark.parametrize(("tip_px", "cup"), [((255, 260), LEFT), ((385, 260), RIGHT)])
@pytest.mark.parametrize("text", ["that one", "that cup"])
def test_where_the_tracker_finds_no_hand_the_arms_outline_gives_the_ray(tip_px, cup, text):
    answer = load().predict(drawn(tip_px), text)
    assert is_in(answer, cup)
    assert math.dist(answer.rays[0][2:4], tip_px) < 15
    assert "nobody" not in " ".join(answer.notes)


def test_the_masker_is_not_asked_without_an_arm_or_with_a_given_ray():
    model, calls = load(), Gloves.calls
    assert model.predict(drawn(), "that one").decision == "ask"
    model.predict(drawn((255, 260)), "that one", ray=(0, 0, 10, 10))
    model.predict(drawn((255, 260)), "that one", pointing=False)
    assert Gloves.calls == calls


def test_without_the_maskers_weights_it_says_how_to_get_them_and_answers(monkeypatch):
    monkeypatch.setattr(Gloves, "has_weights", False)
    model, calls = load(), Gloves.calls
    for _ in range(2):
        answer = model.predict(drawn((255, 260)), "the top cup")
        assert is_in(answer, FAR)
        assert "`deixis fetch`" in " ".join(answer.notes)
    assert Gloves.calls == calls + 1


def test_an_unlikely_ray_picks_the_answer_to_that_one_but_is_not_acted_on(monkeypatch):
    at_nothing, at_the_cup = Ray(300, 20, 200, 30), Ray(300, 20, 350, 120)
    rays = PossibleRay(at_nothing, 0.06), PossibleRay(at_the_cup, 0.04)
    person = Person(Box(190, 0, 360, 130), 400, certainty=0.1, possible_rays=rays)
    monkeypatch.setattr(Told, "people", [person])
    answer = load().predict(drawn(), "that one")
    assert (is_in(answer, RIGHT), answer.decision) == (True, "ask")


def test_the_pointers_own_sleeve_is_not_that_sleeve(monkeypatch):
    image = drawn((255, 260))
    detect = ByColour.detect

    def with_a_sleeve_on_the_table(detector, image, phrases):
        found = detect(detector, image, phrases)
        found.scores[found.scores[:, phrases.index("cup")] > 0.5, phrases.index("sleeve")] = 0.6
        return found

    monkeypatch.setattr(ByColour, "detect", with_a_sleeve_on_the_table)
    assert is_in(load().predict(image, "that sleeve"), LEFT)


def test_the_masker_is_asked_along_both_arms_if_either_may_be_pointing(monkeypatch):
    to_the_left, to_the_right = Ray(320, 0, 275, 120), Ray(320, 0, 365, 120)
    rays = PossibleRay(to_the_left, 0.2), PossibleRay(to_the_right, 0.15)
    person = Person(Box(270, 0, 370, 130), 400, certainty=0.35, possible_rays=rays)
    asked = []
    monkeypatch.setattr(Told, "people", [person])
    monkeypatch.setattr(
        Gloves, "outlines", lambda _, image, points, region: asked.extend(points) or ()
    )
    load().predict(drawn(), "that one")
    for cup in (LEFT, RIGHT):
        assert any(cup.x1 < x < cup.x2 and cup.y1 < y < cup.y2 for x, y in asked)


@pytest.mark.parametrize("form", ["box", "mask", "option", "file"])
def test_a_robots_own_arm_neither_points_nor_is_the_answer(form, tmp_path):
    image = drawn((255, 260))
    mask, box = pixels_of(image, GLOVE), [245, 255, 395, 480]
    Image.fromarray(mask).save(tmp_path / "arm.png")
    option = {"option": box, "file": str(tmp_path / "arm.png")}.get(form)
    model, exclude = load(**{"model.head.exclude": option}), {"box": box, "mask": mask}.get(form)
    answer = model.predict(image, "that one", exclude=exclude)
    assert (answer.rays, answer.decision) == ((), "ask")
    assert model.predict(image, "the glove", exclude=exclude).decision == "absent"
    assert load().predict(image, "the glove").decision == "act"


@pytest.mark.parametrize("text", ["that one", "that cup"])
def test_pointing_at_what_is_excluded_does_not_act_on_what_lies_behind_it(text):
    model, image = load(), drawn()
    assert model.predict(image, text, ray=(400, 460, 400, 330), exclude=LEFT).decision == "act"
    answer = model.predict(image, text, ray=(60, 220, 150, 220), exclude=LEFT)
    assert (is_in(answer, RIGHT), answer.decision) == (True, "ask")
    assert "the speaker may mean something that is excluded" in answer.notes


def test_words_that_single_out_what_is_excluded_do_not_act_on_the_next_best():
    model, image = load(), drawn()
    assert model.predict(image, "the leftmost cup", exclude=LEFT).decision == "ask"
    answer = model.predict(image, "a cup", exclude=(300, 0, *SIZE_PX))
    assert (is_in(answer, LEFT), answer.decision) == (True, "act")


def test_with_everything_excluded_nothing_is_there():
    assert load().predict(drawn(), "a cup", exclude=(0, 0, *SIZE_PX)).decision == "absent"


@pytest.mark.parametrize("exclude", [(5, 5, 1, 1), (1, 2, 3), np.ones((4, 4), bool), "arm.png"])
def test_what_is_neither_a_box_nor_a_mask_of_the_images_size_is_refused(exclude):
    with pytest.raises(InputError, match="480 rows of 640"):
        load().predict(drawn(), "a cup", exclude=exclude)
