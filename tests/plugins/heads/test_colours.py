"""The fitted colours, on the web's named swatches."""

import pytest
import torch
from PIL import ImageColor

from deixis_heads.select import colours

CSS = {
    "red": ("red", "firebrick", "darkred"),
    "orange": ("darkorange",),
    "yellow": ("yellow", "gold"),
    "green": ("green", "limegreen", "darkgreen"),
    "blue": ("blue", "navy", "skyblue"),
    "purple": ("purple", "darkviolet"),
    "pink": ("hotpink", "pink"),
    "brown": ("saddlebrown",),
    "black": ("black",),
    "white": ("white", "whitesmoke"),
    "grey": ("gray", "dimgray"),
}


def shares_of(name):
    return colours.shares(torch.tensor(ImageColor.getrgb(name)).expand(8, 8, 3))


@pytest.mark.parametrize(("name", "swatch"), [(name, it) for name in CSS for it in CSS[name]])
def test_a_swatch_has_its_colour_in_full(name, swatch):
    shares = shares_of(swatch)
    assert colours.NAMES[shares.argmax()] == name
    assert colours.chances(shares)[colours.NAMES.index(name)] == 1


@pytest.mark.parametrize("swatch", ["red", "green", "blue", "black", "white"])
def test_a_plain_colour_is_no_other_primary(swatch):
    chances = dict(zip(colours.NAMES, colours.chances(shares_of(swatch)), strict=True))
    assert all(chances[name] < 0.1 for name in {"red", "green", "blue"} - {swatch})
