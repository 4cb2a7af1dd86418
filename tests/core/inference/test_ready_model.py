"""`deixis.load()` and `deixis predict` with no model, on a tiny detector and a fake tracker."""

import json
import pickle
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import deixis
from deixis.samples import Cues, Ray
from tests.fakes import trackers
from tests.fakes.tiny_detectors import tiny_detector
from tests.fakes.trackers import DotTracker, drawn

POINTING, RAY = drawn((20, 20), (50, 50)), Ray(20, 20, 50, 50)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return {"model.backbone.model": str(tiny_detector(tmp_path_factory.mktemp("owl"))["model"])}


@pytest.fixture(scope="module")
def model(tiny):
    return deixis.load(overrides=tiny | {"prepare.tracker": "dots"}, plugins=[trackers])


def test_the_tracker_finds_the_ray_once_for_a_sight(model):
    calls, sight = DotTracker.calls, model.see(POINTING)
    assert [model.predict(sight, text).rays for text in ("that one", "a cup")] == [(RAY,)] * 2
    assert DotTracker.calls == calls + 1
    assert model.predict(sight, "that one", pointing=False).rays == ()


@pytest.mark.parametrize("given", [{"ray": (1, 2, 3, 4)}, {"cues": Cues()}, {"pointing": False}])
def test_it_does_not_look_if_told_what_to_use(model, given):
    calls = DotTracker.calls
    assert RAY not in model.predict(POINTING, "that one", **given).rays
    assert DotTracker.calls == calls


@pytest.mark.parametrize(
    ("image", "note"), [(drawn(), "nobody was found"), (drawn((20, 20)), "nobody points")]
)
def test_a_note_says_why_there_is_no_ray(model, image, note):
    answer = model.predict(image, "that one")
    assert (answer.rays, note in " ".join(answer.notes)) == ((), True)


def test_without_the_trackers_weights_it_answers_from_the_words(tiny, tmp_path):
    model = deixis.load(overrides=tiny | {"prepare.tracker.weights": str(tmp_path)})
    for _ in range(2):
        answer = model.predict(POINTING, "a cup")
        assert answer.box
        assert "mediapipe" in " ".join(answer.notes)


def test_a_zoomed_look_adds_candidates_in_the_pixels_of_the_whole_image(model, tiny):
    far = drawn((400, 300), (420, 320), size=(640, 480))
    unzoomed = tiny | {"prepare.tracker": "dots", "model.head.zoom": False}
    answers = [
        each.predict(far, "that one")
        for each in (model, deixis.load(overrides=unzoomed, plugins=[trackers]))
    ]
    assert answers[0].box.area < answers[1].box.area / 4
    assert 400 < answers[0].box.x1 < answers[0].box.x2 < 500


def test_an_answer_draws_itself(model):
    answer = model.predict(POINTING, "that one")
    picture = np.asarray(pickle.loads(pickle.dumps(answer)).draw())
    assert picture.shape == POINTING.shape
    assert (picture[24:30, 24:30] == (0x56, 0xB4, 0xE9)).all(axis=-1).any()  # the ray's colour
    assert np.array_equal(Image.open(BytesIO(answer._repr_png_())), picture)
    with pytest.raises(deixis.InputError, match="can be drawn"):
        type(answer).from_json(answer.to_json()).draw()


def test_the_command_needs_no_model(cli, tiny, tmp_path):
    Image.fromarray(POINTING).save(photo := tmp_path / "photo.png")
    arguments = ["predict", "--image", photo, "--text", "that one", "--plugin", trackers.__file__]
    for setting in (tiny | {"prepare.tracker": "dots"}).items():
        arguments += ["--set", "=".join(setting)]
    answer = json.loads(cli(*arguments, "--json", "--draw", tmp_path / "answer.jpg").out)
    assert answer["rays"] == [list(RAY)]
    assert Image.open(tmp_path / "answer.jpg").size == (160, 120)
    assert cli(*arguments).out.splitlines()[-1].startswith(answer["decision"])
    assert json.loads(cli(*arguments, "--json", "--no-pointing").out)["rays"] == []
    for target, message in ((photo, "would overwrite"), (tmp_path / "answer.txt", ".png or .jpg")):
        done = cli(*arguments, "--draw", target)
        assert (done.code, message in done.err) == (2, True)


def test_a_photo_or_a_word_in_the_place_of_the_model_is_explained(cli, tmp_path):
    Image.fromarray(POINTING).save(photo := tmp_path / "photo.png")
    without_option = cli("predict", photo, "--text", "that one")
    without_quotes = cli("predict", "--image", photo, "--text", "that", "one")
    assert (without_option.code, without_quotes.code) == (2, 2)
    assert "Give a picture as `--image FILE`" in without_option.err
    assert "put the text in quotes" in without_quotes.err
