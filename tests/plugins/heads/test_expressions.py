import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis_heads.expressions import parse

LEFT, RIGHT = {"x": -1}, {"x": 1}


@pytest.mark.parametrize(
    ("text", "subject", "sides"),
    [
        ("Please give me the red cup.", "red cup", {}),
        ("LEFT  cup", "cup", LEFT),
        ("the rightmost spoon", "spoon", RIGHT),
        ("the cup on my far left", "cup", LEFT),
        ("that cup right there", "cup", {}),
        ("the cup on the right there", "cup", RIGHT),
        ("the cup on the left side of the table", "cup", LEFT),
        ("the dog looking to the left", "dog", {}),
        ("cake upper right", "cake", {"x": 1, "y": -1}),
        ("the biggest box at the back", "box", {"size": 1, "nearness": -1}),
        ("near pizza", "pizza", {"nearness": 1}),
        ("the apple in the middle", "apple", {"centrality": 1}),
        ("an old parking meter", "old parking meter", {}),
        ("person standing", "person", {}),
        ("the white piece of cake", "white piece of cake", {}),
        ("that one over there", "", {}),
        ("the one on the left", "", LEFT),
        ("give me the camera", "camera", {}),
        ("look at the picture", "picture", {}),
        ("that screen", "screen", {}),
        ("hand me the frame, please", "frame", {}),
        ("the dog at the top of the picture", "dog", {"y": -1}),
        ("the man closest to the camera", "man", {"nearness": 1}),
        ("that thing on the floor", "", {}),
        ("the cup that is red", "red cup", {}),
        ("okay, I'm ready, could you move the cup", "cup", {}),
        ("the cup, no, the bowl", "bowl", {}),
        ("not the cup the bowl", "bowl", {}),
        ("Give me the cup. Sorry, I mean the bowl.", "bowl", {}),
        ("don't take the cup take the bowl", "bowl", {}),
        ("the red cup no the blue one", "blue cup", {}),
        ("not the left cup, the right one", "cup", RIGHT),
        ("die rote Tasse", "die rote tasse", {}),
    ],
)
def test_the_subject_is_parted_from_its_place(text, subject, sides):
    assert (parse(text).subject, parse(text).sides) == (subject, sides)


@pytest.mark.parametrize(
    ("text", "relation", "landmark"),
    [
        ("the cup left of the lamp", "left", "lamp"),
        ("the cup to the right of the table", "right", "table"),
        ("the cup on top of the red box", "above", "red box"),
        ("the cup under the lamp", "below", "lamp"),
        ("the cup in front of the lamp", "front", "lamp"),
        ("the cup right behind the lamp", "behind", "lamp"),
        ("the cup closest to the lamp", "near", "lamp"),
        ("the cup farthest from the lamp", "far", "lamp"),
        ("the cup with a blue handle", "with", "blue handle"),
    ],
)
def test_a_landmark_is_no_side_and_no_subject(text, relation, landmark):
    said = parse(text)
    assert (said.subject, said.sides) == ("cup", {})
    assert (said.relation, said.landmark) == (relation, landmark)


def test_an_ordinal_counts_from_its_side():
    said = parse("the second red cup from the right")
    assert (said.subject, said.noun, said.ordinal, said.sides) == ("red cup", "cup", 2, RIGHT)


@pytest.mark.parametrize(
    ("text", "perspective"),
    [
        ("the cup on my left", "speaker"),
        ("the cup to the right of me", "speaker"),
        ("the cup on your right", "robot"),
        ("give me my cup on the left", None),
    ],
)
def test_whose_left_it_is(text, perspective):
    assert parse(text).perspective == perspective


@pytest.mark.parametrize(
    ("text", "unclear"),
    [
        ("the cup opposite the lamp", ("opposite the lamp",)),
        ("the cup that isn't broken", ("not broken",)),
        ("the cup, not that one", ("not that one",)),
        ("the grey colander next to the tv", ()),
        ("that lighter", ()),
    ],
)
def test_it_tells_what_it_did_not_understand(text, unclear):
    assert parse(text).unclear == unclear


WORDS = ["left", "of", "by", "the", "cup", "not", "no", ",", "between", "and", "red", "one", "but"]


@given(st.text() | st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_no_word_is_invented(text):
    said = parse(text)
    assert all(word in said.description for word in f"{said.subject} {said.landmark}".split())


@pytest.mark.parametrize("word", WORDS)
def test_a_word_repeated_to_the_limit_is_read(word):
    assert len(parse(f"{word} " * 500).description) <= 1000


def test_only_the_start_of_a_huge_text_is_read():
    assert parse("the cup " + "by " * 1_000_000 + "the lamp").landmark == ""
