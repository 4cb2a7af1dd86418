from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis import Options
from deixis.contracts.language import Reply
from deixis.predictions import Alternative
from deixis.samples import Box
from deixis.testing.language import QUESTION, check_language
from deixis_heads.dialogue import English

english = English(Options())
RIGHT, LEFT, BOTH = (0,), (1,), (0, 1)
VOCABULARY = "put that in there and the no other one left , ? cup swap with it third middle red"


def test_it_keeps_the_contract():
    check_language(english, "Yes.", "No.")


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Put that in there.", [("that one", 1), ("that one", 3)]),
        ("Move this cup over there, please.", [("this cup", 1), ("that one", 4)]),
        ("put the cup on the left in that box", [("the cup on the left", 2), ("that box", 7)]),
        ("Take that cup and put it in this bowl", [("that cup", 1), ("this bowl", 7)]),
        ("this cup and that bowl", [("this cup", 0), ("that bowl", 3)]),
        ("swap this with that", [("that one", 1), ("that one", 3)]),
        ("that cup over there", 0),
        ("give me the cup that is next to the bowl", 3),
        ("the red and blue cup", 1),
        ("the cup between the bowl and the lamp", 1),
        ("the man with the hat and the tie", 1),
    ],
)
def test_references(said, expected):
    expected = [(said, expected)] if isinstance(expected, int) else expected
    assert english.references(said.split()) == expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ("The left one.|left|Yes, the left one|No, the other one.|the first", Reply(LEFT)),
        ("Yes, please|Uh-huh.|That's right.|Right.|on my left|I mean the right cup", Reply(RIGHT)),
        ("No.|not that one|No, wrong one|not the right one", Reply(LEFT, only_rejects=True)),
        ("no, this one|that one||the bigger one", Reply(BOTH)),
        ("the red one|The red.", Reply(BOTH, "the red cup")),
        ("next to the lamp|the one next to the lamp", Reply(BOTH, "the cup next to the lamp")),
        ("Never mind.|stop", Reply(cancels=True)),
        ("give me the cup|the bowl on the left|throw away the left one", None),
        ("um|Huh?|Yes?|yes, but don't touch it|what time is it", None),
    ],
)
def test_replies(texts, expected):
    replies = {text: english.reply(text, QUESTION) for text in texts.split("|")}
    assert replies == dict.fromkeys(replies, expected)


def test_a_place_is_among_the_objects_that_the_question_named_if_they_have_it():
    unnamed = Alternative(0.08, Box(0.0, 0.5, 0.1, 0.7))
    question = replace(QUESTION, objects=(*QUESTION.objects, unnamed))
    texts = "the left one", "the middle one", "the third from the right"
    assert [english.reply(text, question).kept for text in texts] == [LEFT, LEFT, (2,)]


@given(st.lists(st.sampled_from(VOCABULARY.split()), min_size=1, max_size=12))
def test_any_words_give_references_in_order_and_a_reply_about_the_objects(words):
    places = [reference.word for reference in english.references(words)]
    assert places == sorted({*places} & {*range(len(words))})
    assert {*(english.reply(" ".join(words), QUESTION) or Reply()).kept} <= {*BOTH}
