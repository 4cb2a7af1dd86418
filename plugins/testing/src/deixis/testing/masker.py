"""The masker contract as a check."""

import numpy as np
from PIL import Image, ImageDraw

from deixis.contracts.masker import Masker
from deixis.samples import Box

__all__ = ["check_masker"]

SIZE_PX = 320, 200
DISC_PX = Box(190, 40, 270, 120)


def check_masker(masker: Masker) -> None:
    """Has it outline a red disc on a grey ground."""
    image = Image.new("RGB", SIZE_PX, "lightgrey")
    ImageDraw.Draw(image).ellipse(DISC_PX, "red")
    disc = np.asarray(image)[..., 1] == 0
    masker.warm_up()

    given = image.copy()
    mask = masker.mask(given, DISC_PX)
    assert given == image, "the image must be left as it was"
    assert mask.dtype == bool, "a mask must be an array of bools"
    assert mask.shape == disc.shape, "a mask must have the image's height and width"
    assert (mask & disc).sum() > 0.85 * (mask | disc).sum(), "the mask must follow the object"
    assert np.array_equal(masker.mask(given, DISC_PX), mask), "the same box must give the same mask"

    for box_px in (Box(-20, -20, 30, 30), Box(5, 5, 5, 5), Box(0, 0, *SIZE_PX)):
        assert masker.mask(image, box_px).shape == disc.shape, "any box must give a mask"
    outside = masker.mask(image, Box(400, 300, 450, 350))
    assert not outside.any(), "a box outside the image must give an empty mask"

    outlines = masker.outlines(image, [(230, 80)], Box(140, 0, 320, 180))
    assert all(0 <= each.score <= 1 for each in outlines), "a score must lie between 0 and 1"
    if outlines:
        best_iou = max(each.box_px.iou(DISC_PX) for each in outlines)
        assert best_iou > 0.8, "an outline must be in pixels of the whole image"
