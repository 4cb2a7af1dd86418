"""What `deixis predict` prints and saves, with stand-ins for all weights."""

import json

import numpy as np
import pytest
from PIL import Image

from deixis.samples.masks import from_rle
from tests.fakes.squares_plugin import OPTIONS
from tests.fakes.talks import RIGHT, ROW_PX, table


@pytest.fixture
def predict(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(table(pointed_px=RIGHT)).save("photo.png")
    return lambda text, *more: cli("predict", "--image=photo.png", "--text", text, *OPTIONS, *more)


def test_the_mask_is_saved_printed_and_drawn(predict):
    done = predict("that square", "--mask", "mask.png", "--draw", "drawn.png", "--json")
    square = np.zeros((120, 160), bool)
    square[ROW_PX - 8 : ROW_PX + 8, RIGHT - 8 : RIGHT + 8] = True
    assert np.array_equal(Image.open("mask.png"), 255 * square)
    assert np.array_equal(from_rle(json.loads(done.out)["mask"]), square)
    red, green, _ = Image.open("drawn.png").getpixel((RIGHT + 4, ROW_PX - 4))
    assert green > 5 * red


def test_what_is_absent_has_a_black_mask(predict):
    predict("the weather", "--mask", "mask.png")
    assert Image.open("mask.png").getextrema() == (0, 0)


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("that square", ["--mask", "photo.png"], "would overwrite the --image"),
        ("that square", ["--mask", "m.jpg"], "the name of a .png file"),
        ("that square", ["--mask", "m.png", "--set", "features.masker=null"], "was not written"),
        ("the caf\udce9 cup", [], "UTF-8"),
    ],
)
def test_refusals(predict, text, options, said):
    done = predict(text, *options)
    assert done.code == 2
    assert said in done.err.splitlines()[-1]
