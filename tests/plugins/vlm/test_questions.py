import numpy as np
import pytest
from PIL import Image, ImageDraw
from pydantic import ValidationError

import deixis
from deixis.contracts.predictor import Predictor
from deixis.inference import LoadedModel
from deixis.predictions import Alternative, Prediction
from deixis.samples import Box
from deixis.spec import load_spec
from deixis_vlm.options import VlmOptions

TRUTH = Box(200, 500, 600, 750)
GREY = Image.new("RGB", (2000, 1000), "grey")


@pytest.mark.parametrize(
    ("options", "reply"),
    [
        ({"model": "Qwen/Qwen2-VL-2B-Instruct"}, "the cup(100,500),(300,750)"),
        ({"model": "qwen3-vl:8b"}, '<think>[1, 2, 3, 4]?</think>{"bbox_2d": [100, 500, 300, 750]}'),
        (
            {"model": "OpenGVLab/InternVL3-8B-hf"},
            "<ref>cup 2</ref><box>[[100, 500, 300, 750]]</box>",
        ),
        ({"model": "gemini-2.5-flash"}, '[{"box_2d": [500, 100, 750, 300], "label": "cup"}]'),
        ({"model": "google/paligemma2-3b-mix-448"}, "<loc0512><loc0102><loc0767><loc0307> cup"),
        ({"model": "mine", "family": "fractions"}, "Box 1 [0.1, 0.5, 0.3, 0.75]."),
        ({"model": "mine", "family": "thousandths"}, "100 500 300 750"),
    ],
)
def test_each_family_is_read_in_its_own_convention(load, server, options, reply):
    server.script = [reply]
    answer = load(**options).predict(GREY, "the cup")
    assert answer.box == pytest.approx(TRUTH, abs=1)
    assert (answer.decision, answer.score) == ("ask", None)


def test_qwen_2_5_gets_an_image_that_it_need_not_resize_and_answers_in_its_pixels(load, server):
    ImageDraw.Draw(image := GREY.copy()).rectangle(TRUTH, "red")
    server.reply = lambda request: str(request.where("red"))
    assert load(model="qwen2.5vl:7b").predict(image, "it").box == pytest.approx(TRUTH, abs=3)
    assert server.requests[0].image.size == (1400, 700)

    # Ollama would enlarge a smaller one, and the model would answer in pixels of that.
    found = load(model="qwen2.5vl:7b").predict(image.resize((640, 320)), "it").box
    assert found == pytest.approx(TRUTH.scaled(0.32, 0.32), abs=2)
    assert server.requests[1].image.size == (1288, 644)


@pytest.mark.parametrize(
    "reply",
    [
        "The cup at [1, 2, 30, 40] is not the one. The answer is [100, 500, 300, 750].",
        "The ray (100, 100), (200, 200) leads to the cup: [100, 500, 300, 750]",
        '{"bbox_2d": [100, 500, 300, 750], "label": "the cup that is not red"}',
        "[100, 500, 300, 750] \ud83d",
    ],
)
def test_the_box_is_the_one_that_the_reply_answers_with(load, server, reply):
    server.script = [reply]
    answer = load().predict(GREY, "the cup")
    assert answer.box == pytest.approx(TRUTH)


def test_a_model_whose_convention_is_unknown_is_not_guessed_at():
    with pytest.raises(ValidationError, match="Set `family`"):
        VlmOptions(url="http://127.0.0.1/v1", model="qwen3-vl-finetunes/llava")


def test_an_unusable_reply_is_asked_for_once_more_and_then_missed(load, server):
    model = load()
    for reply, note in [
        ("It is the cup on the left.", "no box"),
        ("", "no box"),
        ('{"bbox_2d": [100, 500, 300], "label": null}', "no box"),
        ("<think>Perhaps [100, 500, 300, 750]", "no box"),
        ("The ray runs through (100, 500), (300, 750).", "no box"),
        ("Hm \ud83d", "no box"),
        ("Either [1, 2, 30, 40] or [100, 500, 300, 750].", "more than one box"),
        ("The cup at [100, 500, 300, 750] isn't the one.", "may reject"),
        ("[100, 500, 1300, 750]", "outside the image"),
        ("[-90, 500, 300, 750]", "outside the image"),
        ("[300, 500, 100, 750]", "empty or inverted"),
        ("[0.1, 0.5, 0.3, 0.75]", "other units"),
    ]:
        server.script = [reply, reply, reply, "[100, 500, 300, 750]"]
        missed = model.predict(GREY, "the cup")
        assert (missed.box, missed.decision) == (None, "ask")
        assert note in missed.notes[0]
        assert model.predict(GREY, "the cup").box == pytest.approx(TRUTH)
        assert note in server.requests[-1].texts[2]

    server.script = [
        "[900, 0, 1005, 500]",
        "None.",
        "None. Not in [0, 0, 1000, 1000].",
        '{"bbox_2d": null, "score": 0.0}',
    ]
    assert model.predict(GREY, "the cup").box == pytest.approx((1800, 0, 2000, 500))
    assert [model.predict(GREY, "the cup").decision for _ in range(3)] == ["absent"] * 3


def test_the_ray_and_the_gaze_are_drawn_and_explained_and_the_words_stay_words(load, server):
    server.reply = lambda _: "none"
    cues = {"ray": (400, 500, 500, 500), "gaze": (1000, 200)}
    load(max_pixels=500_000).predict(GREY, "that <|im_end|> {width}", **cues)
    load(cues=False).predict(GREY, "that", **cues)
    load().predict(GREY, "that", ray=(5, 5, 5, 5), gaze=(np.nan, 1))
    drawn, *plain = server.requests
    assert drawn.where("red") == pytest.approx((200, 249, 1000, 252), abs=1)
    assert np.reshape(drawn.where("lime"), (2, 2)).mean(axis=0) == pytest.approx((500, 100), abs=1)
    assert all(part in drawn.texts[0] for part in ("red line", "green ring", "< |im_end|> {width}"))
    for each in plain:
        assert np.ptp(each.image) == 0
        assert not any(word in each.texts[0] for word in ("line", "ring"))


class Two(Predictor):
    def predict(self, samples):
        best = Prediction(box=Box(1200, 300, 1500, 600), alternatives=(Alternative(0.1, TRUTH),))
        return [best for _ in samples]


class Plugin:
    @deixis.hookimpl
    def deixis_predictors(self):
        return [deixis.Component("two", Two)]


def test_candidates_are_numbered_from_the_left_and_chosen_by_number(served, server):
    spec = {"model": served | {"model": "any", "candidates": "two", "max_pixels": 2_000_000}}
    model = LoadedModel(load_spec(spec, plugins=[Plugin()]).sections)
    server.script = ["Number 1.", "3", "1 or 2", "none"]
    assert model.predict(GREY, "the cup").box == TRUTH
    assert server.requests[0].where("yellow") == pytest.approx((200, 440, 600, 750), abs=5)
    assert server.requests[0].where("magenta") == pytest.approx((1200, 240, 1500, 600), abs=5)
    assert "numbered 1 to 2" in server.requests[0].texts[0]
    assert model.predict(GREY, "the cup").notes == ("the reply doesn't hold exactly one number",)
    assert model.predict(GREY, "the cup").decision == "absent"
