"""What a sentence does, and which objects it mentions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis_heads.expressions import parse, read_sentence
from tests.fakes.sentences import sentences

WRITTEN = sentences("development")


def is_request(text):
    sentence = read_sentence(text)
    return sentence.intent == "request" and not sentence.doubts


def test_only_requests_are_read_as_requests():
    wrong = [t for kind, t, _ in WRITTEN if is_request(t) != (kind in ("request", "several"))]
    assert wrong == []


def test_a_request_describes_what_its_bare_description_does():
    def described(text):
        said = parse(text)
        return said.subject, said.sides, said.landmark, said.unclear

    pairs = [(text, bare) for kind, text, bare in WRITTEN if kind == "request"]
    assert [text for text, bare in pairs if described(text) != described(bare)] == []


def test_each_mention_has_its_role():
    roles = {text: expected for kind, text, expected in WRITTEN if kind == "several"}
    found = {text: " ".join(m.role for m in read_sentence(text).mentions) for text in roles}
    assert found == roles


@pytest.mark.parametrize(
    ("text", "intent", "verb", "subject"),
    [
        ("do not pick up the bowl", "prohibition", "pick up", "bowl"),
        ("leave the bowl where it is", "prohibition", None, "bowl"),
        ("Stop pushing the mug.", "prohibition", "push", "mug"),
        ("I don't need the laptop", "prohibition", None, "laptop"),
        ("grab the bowl, no wait", "prohibition", "grab", "bowl"),
        ("not the blue cup", "prohibition", None, "blue cup"),
        ("I already have the bowl", "remark", None, "bowl"),
        ("the mug leaks", "remark", None, "mug"),
        ("is that a bowl?", "question", None, ""),
        ("the bowl?", "question", None, "bowl"),
        ("the bowl", "request", None, "bowl"),
        ("Would you mind picking that mug up?", "request", "pick up", "mug"),
        ("I'd like the energy drinks", "request", "give", "energy drinks"),
        ("go to the sofa, find the pillow and bring it here", "request", "bring", "pillow"),
        ("get the pen so I can write", "request", "get", "pen"),
        ("turn on the lamp", "request", "turn on", "lamp"),
    ],
)
def test_the_intent_the_verb_and_the_object(text, intent, verb, subject):
    sentence = read_sentence(text)
    [mention] = sentence.mentions
    assert (sentence.intent, mention.verb, parse(text).subject) == (intent, verb, subject)


@pytest.mark.parametrize(
    "text",
    [
        "take the bowl tomorrow",
        "pick up the bowl if it's empty",
        "defenestrate the bowl",
        "take the bowl, not",
        "the bowl, not needed",
        "take none of those",
        "don't take the cup and pour the tea",
        "don't try to pick up the bowl",
        "the laptop has a sticker",
        "the bowl's dirty",
        "robots pick up bowls",
        "Dad put it there",
        "one two three",
        "away from the laptop",
        "das da",
        "",
        "take the bowl" + ", please, thanks, okay, well, now" * 20 + ", no, don't",
    ],
)
def test_what_is_not_read_to_its_end_is_no_request(text):
    assert not is_request(text)


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        (
            "put the cup on the left in that box",
            [("the cup on the left", None), ("that box", "in")],
        ),
        ("put it on the tray by the tv", [("it", None), ("the tray by the tv", "on")]),
        ("put the cup in the box, no, on the tray", [("the cup", None), ("the tray", "on")]),
        (
            "take the cup from the tray to the sink",
            [("the cup from the tray", None), ("the sink", "to")],
        ),
        ("put the cup back on the tray", [("the cup", None), ("the tray", "on")]),
        ("bring me the cup on the tray", [("the cup on the tray", None)]),
    ],
)
def test_a_destination_is_parted_from_the_description(text, mentions):
    assert [(each.text, each.relation) for each in read_sentence(text).mentions] == mentions


@pytest.mark.parametrize(
    ("text", "one", "count", "any_will_do"),
    [
        ("all the red cubes", "the red cube", None, False),
        ("the two coffee mugs", "the coffee mug", 2, False),
        ("both of those", "that one", 2, False),
        ("get two cubes", "the cube", 2, True),
        ("pass me a glass", "a glass", 1, True),
        ("a man in a hat", "a man in a hat", 1, False),
        ("the bananas", "the bananas", 1, False),
    ],
)
def test_how_many_are_meant(text, one, count, any_will_do):
    [mention] = read_sentence(text).mentions
    assert (mention.text, mention.count, mention.any_will_do) == (one, count, any_will_do)


@pytest.mark.parametrize("name", ["top hat", "left over pizza", "stop sign", "coke can"])
def test_a_name_may_have_a_word_that_means_something_else(name):
    said = parse(f"the {name.replace('t o', 't-o')}")
    assert (said.subject, said.sides, said.unclear) == (name, {}, ())


WORDS = "put take it the a that cup one red left of in and no , ? there all two 's is but sorry"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=10), st.sampled_from(["don't", "never"]))
def test_any_words_are_read_and_none_undo_a_refusal_at_the_end(words, refusal):
    read_sentence(" ".join(words))
    assert not is_request(" ".join([*words, ",", refusal]))
