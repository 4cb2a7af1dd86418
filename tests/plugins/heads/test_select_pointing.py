""" "That one", on made-up scenes with the untrained head."""

from dataclasses import replace

import pytest
import torch

from deixis.plugins import Registry
from deixis.samples import Box, Cues, Ray, Ray3D, Sample
from deixis.testing.tensors import WIDTHS
from deixis_heads.select.pointing import is_the_finger
from tests.fakes.candidates import PICTURE, ask, box_at

PART = Registry().part("head", "select")
SPEAKER = Box(40, 20, 260, 470)
POINTING = Cues((Ray(150, 60, 250, 160),), speaker_px=SPEAKER)
CUP, TABLE = box_at(330, 240, side=45), Box(150, 150, 630, 470)


def test_a_small_thing_past_the_fingertip_beats_the_table_and_the_speaker():
    hand = box_at(250, 160, side=40)
    things = [("table", TABLE), ("person", SPEAKER), ("hand", hand), ("cup", CUP)]
    answer = ask("that one", [*things, ("bowl", box_at(200, 110, side=30))], cues=POINTING)
    assert (answer.box, answer.decision) == (pytest.approx(CUP), "act")
    assert ask("that table", things, cues=POINTING).box == pytest.approx(TABLE)


def test_the_speakers_own_shoe_is_meant_only_if_they_name_it():
    shoe, cup = box_at(152, 330, side=50), box_at(175, 440, side=50)
    cues = replace(POINTING, rays=(Ray(150, 60, 151, 260),))
    things = [("shoe", shoe), ("cup", cup)]
    assert ask("that one", things, cues=cues).box == pytest.approx(cup)
    assert ask("that shoe", things, cues=cues).box == pytest.approx(shoe)


def test_a_hand_that_passes_for_a_thing_is_known_by_its_place():
    hand, touched = box_at(238, 148, side=40), box_at(268, 178, side=40)
    far = box_at(370, 280, side=55)
    assert ask("that one", [("toy", hand), ("cup", far)], cues=POINTING).box == pytest.approx(far)
    answer = ask("that one", [("toy", touched), ("cup", far)], cues=POINTING)
    assert answer.box == pytest.approx(touched)


def test_only_a_small_box_around_the_finger_is_taken_for_it():
    finger, touched, tray = (300, 110, 340, 170), (300, 150, 340, 200), (200, 50, 450, 300)
    ray_px, boxes_px = torch.Tensor([[320, 100, 320, 160]]), torch.Tensor([[finger, touched, tray]])
    assert is_the_finger(ray_px, boxes_px).tolist() == [[True, False, False]]


def test_an_object_gains_nothing_by_having_many_boxes():
    other = ("bowl", box_at(400, 270, side=60))
    once, often = (ask("that one", [("cup", CUP), *[other] * n], cues=POINTING) for n in (1, 20))
    assert often.box == pytest.approx(CUP)
    assert often.score == pytest.approx(once.score, abs=0.03)


def test_a_gesture_at_what_the_words_rule_out_is_never_acted_on():
    things = [("cup", box_at(x, y, side=45)) for x, y in ((60, 400), (300, 210), (600, 60))]
    answer = ask("the cup that is not on the left", things, cues=POINTING)
    assert (answer.decision, "rule out" in " ".join(answer.notes)) == ("ask", True)
    assert ask("the cup that is not on the right", things, cues=POINTING).decision == "act"


def test_a_hand_alone_points_at_the_first_thing_in_its_way():
    near, far = box_at(320, 220, side=50), box_at(320, 440, side=50)
    cues = Cues((Ray(320, 100, 320, 160, "hand"),), speaker_px=Box(280, 20, 380, 160))
    assert ask("that one", [("cup", far), ("cup", near)], cues=cues).box == pytest.approx(near)


def test_one_of_a_row_is_meant_unless_the_words_are_plural():
    row = [box_at(x, 240, side=44) for x in (286, 330, 374)]
    whole = Box(row[0].x1, row[0].y1, row[2].x2, row[2].y2)
    things = [("cube", box) for box in (*row, whole)]
    assert ask("that one", things, cues=POINTING).box == pytest.approx(row[1])
    assert ask("those cubes", things, cues=POINTING).box == pytest.approx(whole)


def test_depth_tells_apart_what_lies_on_one_ray_in_the_image():
    far = box_at(380, 290, side=45)
    things = [("cup", CUP), ("cup", far)]
    cues = replace(POINTING, ray_mm=Ray3D((0, 0, 2000), (300, 300, 2000)))

    def locate(box):
        return (800, 800, 2000) if box.iou(far) > 0.5 else (300, 300, 1200)

    assert ask("that cup", things, cues=POINTING).box == pytest.approx(CUP)
    assert ask("that cup", things, cues=cues, locate=locate).box == pytest.approx(far)


def test_an_arm_that_may_not_be_pointing_counts_for_less():
    things = [("cup", CUP), ("cup", box_at(500, 60, side=45))]
    sure, unsure = (ask("the cup", things, cues=replace(POINTING, certainty=c)) for c in (1, 0.01))
    assert sure.score > 0.9 > 0.8 > unsure.score > 0.5


def second_look(cues):
    sample = Sample(id="", image=PICTURE, text="that one", cues=cues)
    return PART.component.load().second_look(PART.options, sample)


def test_it_looks_again_along_the_ray_and_zooms_in_on_a_far_speaker():
    far = Cues((Ray(100, 100, 130, 130),), speaker_px=Box(70, 90, 130, 220))
    assert second_look(Cues()) is None
    assert not second_look(POINTING).zoom
    assert not second_look(replace(far, speaker_px=None)).zoom
    region, zoom = second_look(far)
    x1, y1, x2, y2 = region.scaled(640, 480)
    assert (zoom, region.area < 0.1) == (True, True)
    assert max(x1, y1) < 130 < 175 < min(x2, y2)


def test_weights_stored_before_there_was_a_hand_ray_or_a_prior_load():
    head = PART.build(WIDTHS)
    stored = head.state_dict()
    for name in ("cues.aims", "cues.aim_changes", "cues.reaches"):
        stored[name] = stored[name][:3] + 1
    del stored["looks.prior_weights"]
    fresh = PART.build(WIDTHS)
    fresh.load_state_dict(stored)
    assert torch.equal(fresh.cues.aims, torch.cat([stored["cues.aims"], head.cues.aims[3:]]))
    assert not fresh.looks.prior_weights.any()


def test_a_prior_stored_with_fewer_signs_gives_the_others_no_weight():
    head = PART.build(WIDTHS)
    head.load_state_dict({**head.state_dict(), "looks.prior_weights": torch.ones(7)})
    assert head.looks.prior_weights[:7].all()
    assert not head.looks.prior_weights[7:].any()
