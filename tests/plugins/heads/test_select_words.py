"""Negation, colours, "between" and decisions, on made-up scenes with the untrained head."""

import pytest

from deixis.plugins import Registry
from deixis.samples import Cues, Ray
from deixis.testing.tensors import WIDTHS
from tests.fakes.candidates import ask, box_at

RED, BOWL, BLUE, LAMP, GREEN = (box_at(x) for x in (70, 190, 310, 430, 560))
TWO_CUPS = [("red cup", RED), ("green bowl", BOWL), ("blue cup", BLUE), ("black lamp", LAMP)]
THREE_CUPS = [*TWO_CUPS, ("green cup", GREEN)]
AT_RED = Cues((Ray(320, 60, 195, 180),))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("the red cup", RED),
        ("the blue one", BLUE),
        ("the cup that is not on the left", BLUE),
        ("the cup that isn't on my left", RED),
        ("the cup, not the red one", BLUE),
        ("any cup except the right one", RED),
        ("the cup that is not next to the lamp", RED),
        ("not the cup, the bowl", BOWL),
        ("the red cup, no, the blue one", BLUE),
        ("the cup between the bowl and the lamp", BLUE),
        ("the one between the two cups", BOWL),
    ],
)
def test_it_acts_on_what_the_words_leave(text, meant):
    answer = ask(text, TWO_CUPS)
    assert (answer.box, answer.decision) == (pytest.approx(meant), "act")


def test_it_asks_if_the_gesture_outweighs_the_name():
    head = Registry().part("head", "select", {"stray_cues": 1e-9}).build(WIDTHS).eval()
    looking = Cues(gaze_px=(190, 300))
    answer = ask(
        "that lamp", [("bowl", BOWL), ("lamp", box_at(630, 10, side=9))], head, cues=looking
    )
    assert (answer.box, answer.decision) == (pytest.approx(BOWL), "ask")
    assert 'does not look like "lamp"' in answer.notes[0]


def test_two_exclusions_both_count():
    assert ask("the cup, not the red one and not the blue one", THREE_CUPS).box == pytest.approx(
        GREEN
    )


def test_what_a_negation_leaves_open_is_asked():
    answer = ask("the cup that is not on the left", THREE_CUPS)
    assert answer.decision == "ask"
    assert {round(each.box.x1) for each in (answer, answer.alternatives[0])} == {BLUE.x1, GREEN.x1}


@pytest.mark.parametrize("cues", [Cues(), AT_RED])
@pytest.mark.parametrize(
    "text",
    [
        "the green cup",
        "the yellow one",
        "the lamp that is not black",
        "the lamp between the cup and the bowl",
        "the dog",
    ],
)
def test_nothing_fits(text, cues):
    answer = ask(text, TWO_CUPS, cues=cues)
    assert (answer.decision, answer.presence < 0.5) == ("absent", True)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("the blorpy cup", '"blorpy"'),
        ("the cheapest cup", '"cheapest"'),
        ("the cup, not that one", '"not that one"'),
        ("the cup behind the bowl on the left", '"on the left"'),
        ("the cup next to the bowl behind the lamp", '"behind the lamp"'),
        ("the cup next to the dog", '"dog" was not found'),
    ],
)
def test_ignored_words_lower_the_score_and_are_named(text, note):
    answer = ask(text, TWO_CUPS, cues=AT_RED)
    assert ask("that cup", TWO_CUPS, cues=AT_RED).decision == "act"
    assert (answer.decision != "act", answer.score <= 0.5) == (True, True)
    assert note in " ".join(answer.notes)


def test_what_is_on_a_landmark_lies_in_its_box_and_not_around_it():
    on_it, around_it = box_at(200, side=40), box_at(200, side=200)
    things = [("tray", box_at(200, side=120)), ("cloth", around_it), ("cloth", on_it)]
    assert ask("the cloth on the tray", things).box == pytest.approx(on_it)


@pytest.mark.parametrize(
    ("relation", "there", "elsewhere"),
    [
        ("on", (320, 210), (520, 240)),
        ("in", (320, 240), (320, 420)),
        ("to the left of", (120, 240), (520, 240)),
        ("to the right of", (520, 240), (120, 240)),
        ("above", (320, 80), (320, 420)),
        ("under", (320, 420), (320, 80)),
        ("behind", (320, 140), (320, 440)),
        ("in front of", (320, 340), (320, 80)),
    ],
)
def test_the_only_cup_is_not_acted_on_if_it_lies_elsewhere(relation, there, elsewhere):
    def with_cup_at(place):
        things = [("tray", box_at(320, 240, side=140)), ("cup", box_at(*place, side=50))]
        return ask(f"the cup {relation} the tray", things)

    assert with_cup_at(there).decision == "act"
    answer = with_cup_at(elsewhere)
    assert answer.decision == "ask"
    assert 'its place does not fit the landmark "tray"' in answer.notes


def test_a_small_thing_within_a_large_ones_box_is_next_to_it():
    things = [("lamp", box_at(320, 240, side=300)), ("cup", box_at(200, 360, side=50))]
    assert ask("the cup next to the lamp", things).decision == "act"
