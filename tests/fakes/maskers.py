"""A masker for drawn images: the object is whatever has the commonest colour of its box."""

import numpy as np

from deixis import Component, hookimpl
from deixis.contracts.masker import Masker

CONTRACT_VERSION = 1


class PaintMasker(Masker):
    def __init__(self, options=None, features=None):
        self.calls = 0

    def mask(self, image, box_px):
        self.calls += 1
        x1, y1, x2, y2 = (max(round(edge), 0) for edge in box_px)
        inside = np.asarray(image)[y1:y2, x1:x2].astype(int)
        mask = np.zeros((image.height, image.width), bool)
        if inside.size:
            mask[y1:y2, x1:x2] = abs(inside - np.median(inside, (0, 1))).max(2) < 30
        return mask


@hookimpl
def deixis_maskers():
    return [Component("paint", PaintMasker)]
