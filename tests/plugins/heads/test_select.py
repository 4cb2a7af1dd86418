"""The `select` head on made-up scenes. It is untrained unless a test trains it."""

import math
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from deixis.plugins import Registry
from deixis.samples import Cues, Ray, Sample
from deixis.testing.head import check_head
from deixis.testing.tensors import WIDTHS
from deixis_heads.select.mismatches import mismatches
from deixis_heads.select.pointing import SOURCES
from tests.fakes import candidates
from tests.fakes.candidates import PICTURE, UNTRAINED, box_at, fused, scene

PART = Registry().part("head", "select")
CUPS = [box_at(x) for x in (80, 230, 380, 560)]
LAMP = box_at(470)
TABLE = [*(("cup", box) for box in CUPS), ("lamp", LAMP)]
EYE = (320, 60)


def ask(text, things=TABLE, head=UNTRAINED, **fields):
    return candidates.ask(text, things, head, **fields)


def centre(box):
    return (box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2


def pointing_at(box, source="finger"):
    return Cues(rays=(Ray(*EYE, *centre(box), source),))


def test_the_contract_holds():
    check_head(PART.build, PART.component.needs)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("the lamp", LAMP),
        ("the left cup", CUPS[0]),
        ("the cup on the right", CUPS[3]),
        ("the second cup from the right", CUPS[2]),
        ("the third cup from the left", CUPS[2]),
        ("the second from the right", LAMP),
        ("the cup left of the lamp", CUPS[2]),
        ("the cup to the right of the lamp", CUPS[3]),
        ("the cup farthest from the lamp", CUPS[0]),
        ("the cup on your left", CUPS[0]),
        ("the cup on my left", CUPS[3]),
        ("the second cup from my right", CUPS[1]),
    ],
)
def test_words_alone(text, meant):
    assert ask(text).box == pytest.approx(meant)


@pytest.mark.parametrize(
    ("text", "fields", "meant"),
    [
        ("the cup on my left", {"cues": Cues(facing_camera=True)}, CUPS[3]),
        ("the cup on my left", {"cues": Cues(facing_camera=False)}, CUPS[0]),
        ("the cup on the left", {"cues": Cues(facing_camera=True)}, CUPS[0]),
        ("the cup on the left", {"perspective": "speaker"}, CUPS[3]),
        ("the cup on your left", {"perspective": "speaker"}, CUPS[0]),
        ("the cup left of the lamp", {"perspective": "speaker"}, CUPS[3]),
    ],
)
def test_a_speaker_who_faces_the_camera_has_the_other_left(text, fields, meant):
    assert ask(text, **fields).box == pytest.approx(meant)


def test_it_says_when_it_assumes_which_way_the_speaker_faces():
    assert "face the camera" in ask("the cup on my left").notes[0]
    assert not ask("the cup on my left", cues=Cues(facing_camera=True)).notes


def test_closest_to_a_speaker_across_the_table_is_far_from_the_camera():
    far, near = box_at(200, 200), box_at(400, 400)
    things, text = [("cup", far), ("cup", near)], "the cup closest to me"
    assert ask(text, things).box == pytest.approx(near)
    assert ask(text, things, cues=Cues(facing_camera=True)).box == pytest.approx(far)


@pytest.mark.parametrize("text", ["that cup", "that one", ""])
@pytest.mark.parametrize("meant", CUPS)
def test_each_cue_alone_tells_look_alikes_apart(text, meant):
    rays = [pointing_at(meant, source) for source in SOURCES]
    for cues in (*rays, Cues(gaze_px=centre(meant))):
        assert ask(text, cues=cues).box == pytest.approx(meant)


def test_a_ray_counts_only_forwards():
    things = [("cup", box_at(100)), ("cup", box_at(540))]
    cues = Cues(rays=(Ray(320, 300, 330, 300),))
    assert ask("that cup", things, cues=cues).box == pytest.approx(box_at(540))


def test_a_stray_cue_doesnt_overrule_clear_words():
    for cues in (pointing_at(CUPS[0]), Cues(gaze_px=centre(CUPS[0]))):
        assert ask("the lamp", cues=cues).box == pytest.approx(LAMP)


@pytest.mark.parametrize(
    ("cues", "note"),
    [
        (Cues(rays=(Ray(5, 5, 5, 5),)), "no length"),
        (Cues(rays=(Ray(5, 5, math.nan, 9),)), "no finite position"),
        (Cues(rays=(Ray(5, 5, math.inf, 9, "head"),)), "head ray"),
        (Cues(gaze_px=(641, 10)), "not inside the image"),
        (Cues(gaze_px=(math.nan, 10)), "not inside the image"),
    ],
)
def test_a_broken_cue_is_left_out_with_a_note(cues, note):
    prediction = ask("the left cup", cues=cues)
    assert note in prediction.notes[0]
    assert replace(prediction, notes=()) == ask("the left cup")


numbers = st.floats() | st.floats(0, 640)


@given(st.text(max_size=20), st.tuples(*[numbers] * 4), st.tuples(numbers, numbers))
def test_scores_are_probabilities_whatever_comes_in(text, ray, gaze):
    things = [*TABLE, ("cup", box_at(9, side=0))]
    prediction = ask(text, things, cues=Cues((Ray(*ray),), gaze))
    scores = [each.score for each in (prediction, *prediction.alternatives)]
    assert scores == sorted(scores, reverse=True)
    assert 0 <= sum(scores) <= prediction.presence + 1e-5 <= 1 + 1e-5


def test_scores_tell_one_from_two_from_none():
    things = [("cup", box_at(100)), ("cup", box_at(540)), ("lamp", box_at(320))]
    one, two, none = (ask(text, things) for text in ("the lamp", "the cup", "the dog"))
    assert one.score > 0.8
    assert (two.score, two.alternatives[0].score) == pytest.approx((0.45, 0.45), abs=0.05)
    assert none.presence < 0.3 < 0.8 < two.presence
    assert "nothing in the image" in none.notes[0]


def test_several_boxes_of_one_object_are_one_answer_and_one_in_a_count():
    doubled = [*TABLE, ("lamp", box_at(473)), ("cup", box_at(563))]
    assert ask("the lamp", doubled).score == pytest.approx(ask("the lamp").score, abs=0.03)
    assert ask("the lamp", doubled).box == pytest.approx(box_at(471.5), abs=0.2)
    assert ask("the second cup from the right", doubled).box == pytest.approx(CUPS[2])


def test_training_learns_what_the_rule_doesnt_know():
    torch.manual_seed(0)
    head, small = PART.build(WIDTHS), box_at(100, side=40)
    things = [("cup", small), ("cup", box_at(400, side=120))]
    assert ask("the cup", things, head).box != pytest.approx(small)
    batch, optimizer = scene(things, "the cup", box=small), torch.optim.Adam(head.parameters())
    for _ in range(20):
        optimizer.zero_grad()
        head.loss(head(fused(batch), batch), batch).backward()
        optimizer.step()
    assert ask("the cup", things, head.eval()).box == pytest.approx(small)


def test_calibration_tempers_a_head_that_is_often_wrong():
    head = PART.build(WIDTHS).eval()
    batches = [scene(TABLE, "the left cup", box=box) for box in CUPS[:2] * 20]
    with torch.no_grad():
        val = [(head(fused(batch), batch), batch) for batch in batches]
    head.calibrate(val)
    before, after = (ask("the left cup", head=each).score for each in (UNTRAINED, head))
    assert 0.45 < after < before - 0.1


def test_a_mismatched_text_names_another_thing_and_stays_with_its_participant():
    said = {"P1": ["the cup", "a lamp", "the red cup"], "P2": ["the dog", "the cat"]}
    samples = [
        Sample(id=text, image=replace(PICTURE, digest=text), text=text, box=LAMP, participant=who)
        for who, texts in said.items()
        for text in texts
    ]
    made = mismatches(samples, 1.0)
    assert len(made) == len(samples)
    for each in made:
        assert each.box is None
        assert each.text in said[each.participant]
        assert each.text.split()[-1] not in each.image.digest
