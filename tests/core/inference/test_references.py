"""Whole sentences, with the untrained `select` head on made-up scenes."""

import numpy as np
import pytest

from deixis import Component, InputError, hookimpl
from deixis.contracts.language import Language, Reference, Reply
from deixis.contracts.predictor import Predictor
from deixis.geometry import Camera
from deixis.inference import Conversation, LoadedModel
from deixis.samples import Cues, Ray, Ray3D
from deixis.spec import load_spec
from tests.fakes.candidates import UNTRAINED, box_at, fused, scene

IMAGE = np.full((480, 640, 3), 128, np.uint8)
RED, BOWL, BLUE, LAMP = (box_at(x) for x in (70, 190, 400, 560))
THINGS = [("red cup", RED), ("green bowl", BOWL), ("blue cup", BLUE), ("black lamp", LAMP)]
AT_BOWL, AT_LAMP = {"gaze": (190, 300)}, {"gaze": (560, 300)}


class MadeUp(Predictor):
    things = THINGS

    def predict(self, samples):
        batches = (scene(self.things, each.text, cues=each.cues) for each in samples)
        return [UNTRAINED.predict(UNTRAINED(fused(each), each), each)[0] for each in batches]


class Plugin:
    @hookimpl
    def deixis_predictors(self):
        return [Component("made-up", MadeUp, needs=("boxes",), offers=("cues",))]


@pytest.fixture
def model():
    spec = {"model": "made-up", "features": {"masker": None}}
    return LoadedModel(load_spec(spec, plugins=[Plugin()]).sections)


def boxes(answer):
    return [each.box and tuple(map(round, each.box)) for each in answer.references or [answer]]


def talk(model, *texts, **given):
    conversation = Conversation(model)
    return [conversation.predict(IMAGE, text, **given) for text in texts]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("do not pick up the lamp", LAMP),
        ("I already have the red cup", RED),
        ("what's that", BOWL),
        ("okay, I'm ready", None),
    ],
)
def test_what_is_no_request_still_gets_its_box(model, text, meant):
    answer = model.predict(IMAGE, text, **AT_BOWL)
    assert (answer.decision, answer.question, boxes(answer)) == ("none", None, [meant])


@pytest.mark.parametrize(
    "text", ["don't touch that", "is that a bowl", "das da", "take the dog tomorrow", "I like dogs"]
)
def test_no_reply_makes_it_an_act(model, text):
    assert model.predict(IMAGE, "that one", **AT_BOWL).decision == "act"
    replies = "yes", "that one", "the left one"
    assert "act" not in [each.decision for each in talk(model, text, *replies, **AT_BOWL)]


def test_another_language_falls_back_on_the_gesture_until_a_request_follows(model):
    foreign, request = talk(model, "Pásame esa taza", "bring me that", **AT_LAMP)
    assert (foreign.decision, request.decision) == ("ask", "act")
    assert boxes(foreign) == boxes(request) == [LAMP]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("the lamp and the red cup", [LAMP, RED]),
        ("put that in the lamp", [BOWL, LAMP]),
        ("put the blue cup in that", [BLUE, BOWL]),
        ("all the cups", [RED, BLUE]),
        ("both cups", [RED, BLUE]),
        ("the thing next to that", [RED]),
        ("the cup to the right of that", [BLUE]),
    ],
)
def test_it_acts_on_several_objects_and_on_one_beside_the_gesture(model, text, meant):
    answer = model.predict(IMAGE, text, **AT_BOWL)
    assert (answer.decision, sorted(boxes(answer))) == ("act", sorted(meant))
    if text.startswith("put"):
        told = [(each.role, each.relation, each.verb) for each in answer.references]
        assert told == [("object", None, "put"), ("destination", "in", "put")]
        assert boxes(answer) == meant


@pytest.mark.parametrize("text", ["put that in there", "put that over there", "this and that"])
def test_one_gesture_shows_one_thing(model, text):
    assert [it.decision for it in model.predict(IMAGE, text, **AT_BOWL).references] == [
        "act",
        "ask",
    ]


@pytest.mark.parametrize("text", ["put that over there", "the three cups"])
def test_yes_supplies_no_spot_and_no_missing_object(model, text):
    assert {each.decision for each in talk(model, text, "yes", **AT_BOWL)} <= {"ask", "absent"}


def test_the_speaker_confirms_a_group_that_has_no_name(model):
    asked, confirmed = talk(model, "those two", "yes", **AT_BOWL)
    assert (asked.decision, confirmed.decision, boxes(confirmed)) == ("ask", "act", [BOWL, RED])


def test_a_place_narrows_a_group(model):
    answer = model.predict(IMAGE, "all the cups on the left")
    assert (answer.decision, boxes(answer)) == ("ask", [RED])


def test_a_reply_names_an_open_destination(model):
    _, answer = talk(model, "put that in there", "the lamp", **AT_BOWL)
    assert (answer.decision, boxes(answer)) == ("act", [BOWL, LAMP])


def test_any_cup_will_do_but_the_cup_must_be_known(model):
    decisions = [model.predict(IMAGE, f"pass me {it} cup").decision for it in ("a", "the")]
    assert decisions == ["act", "ask"]


def test_that_one_needs_a_gesture_even_with_one_object(model):
    model.predictor.things = THINGS[:1]
    assert model.predict(IMAGE, "that one").decision == "ask"


def test_it_is_the_last_object_and_there_a_free_spot(model):
    conversation = Conversation(model)
    first = conversation.predict(IMAGE, "pick up the lamp")
    lamp, spot = conversation.predict(IMAGE, "put it over there", gaze=(300, 420)).references
    assert (lamp.decision, lamp.box, lamp.object_id) == ("act", first.box, first.object_id)
    assert (spot.decision, spot.box, spot.point_px) == ("act", None, (300, 420))


def test_them_is_all_the_last_objects_and_it_is_none_of_them(model):
    *_, them, it = talk(model, "the lamp and the bowl", "lift them", "bring it")
    assert (them.decision, boxes(them), it.decision) == ("act", [LAMP, BOWL], "ask")


def test_it_is_the_object_of_a_sentence_that_was_not_understood(model):
    asked, answer = talk(model, "defenestrate the lamp", "bring it")
    assert asked.question == "I didn't understand that. What should I do with the lamp?"
    assert (answer.decision, boxes(answer)) == ("act", [LAMP])


def test_a_spot_is_where_the_ray_meets_the_scene(model):
    """A wall stands 2 m away, and a ray from 1 m away meets it 600 mm to the right."""
    camera = Camera(640, 480, 500, 500, 320, 240)
    ray_mm = Ray3D((0, 0, 1000), (180, 0, 1300))
    cues = Cues((Ray(320, 240, 320 + 500 * 180 / 1300, 240),), ray_mm=ray_mm)
    depth = np.full((480, 640), 2000, np.uint16)
    answer = model.predict(IMAGE, "put the lamp there", cues=cues, depth=depth, camera=camera)
    assert answer.decision == "act"
    assert answer.references[1].point_mm == pytest.approx((600, 0, 2000), abs=20)


def test_a_part_lies_in_its_whole(model):
    handle = box_at(90, side=20)
    model.predictor.things = [*THINGS[:1], ("handle", handle), ("handle", box_at(500, side=20))]
    answer = model.predict(IMAGE, "the cup's handle")
    assert (answer.decision, boxes(answer)) == ("act", [handle])
    model.predictor.things = [("cup", RED), ("handle", RED)]
    decisions = [each.decision for each in talk(model, "the handle of the cup", "yes")]
    assert decisions == ["ask", "absent"]


def test_a_grey_picture_says_so(model):
    model.predictor.things = [("ball", RED)]
    answer = model.predict(IMAGE, "the red ball")
    assert (answer.decision, boxes(answer)) == ("ask", [RED])
    assert "the picture has no colour" in answer.notes


def test_colours_tell_like_objects_apart(model):
    asked, answer = talk(model, "the cup", "blue")
    assert asked.question == "The red one or the blue one?"
    assert (answer.decision, boxes(answer)) == ("act", [BLUE])


def test_none_of_them_widens_the_search_and_then_ends_it(model):
    first, second, last = talk(model, "the thing", "none of them", "no")
    offered = {each.box for each in (first, *first.alternatives) if each.label}
    assert (len(offered), second.decision, second.box in offered) == (3, "ask", False)
    assert last.decision == "absent"


def test_a_language_that_tells_no_intent_still_takes_replies(model):
    class German(Language):
        def references(self, words):
            return [Reference(" ".join(words), 0)]

        def reply(self, text, question):
            return Reply((0,)) if text == "ja" else None

    conversation = Conversation(model, language=German())
    texts = "the cup", "ja", "don't take the lamp"
    assert [conversation.predict(IMAGE, it).decision for it in texts] == ["ask", "act", "none"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("the caf\udce9 cup", "UTF-8"), ("a" * 10**6, "most")],
    ids=["latin1", "long"],
)
def test_bad_text_is_refused(model, text, cause):
    for answerer in (model, Conversation(model)):
        with pytest.raises(InputError, match=cause):
            answerer.predict(IMAGE, text)
