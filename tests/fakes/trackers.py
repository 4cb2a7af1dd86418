"""A tracker for drawn images, in which a red dot is an eye and a green one a fingertip."""

import numpy as np

from deixis import Component, hookimpl
from deixis.contracts.tracker import Person, Tracker
from deixis.samples import Box, Ray

CONTRACT_VERSION = 1


def drawn(eye=None, fingertip=None, size=(160, 120)):
    image = np.full((size[1], size[0], 3), 110, np.uint8)
    for point, colour in ((eye, (255, 0, 0)), (fingertip, (0, 255, 0))):
        if point:
            image[point[1] - 4 : point[1] + 5, point[0] - 4 : point[0] + 5] = colour
    return image


class DotTracker(Tracker):
    calls = 0

    def __init__(self, options=None):
        pass

    def track(self, image):
        DotTracker.calls += 1
        pixels = np.asarray(image).astype(int)
        eye, tip = (np.argwhere(pixels[..., c] - pixels[..., 2] > 150)[:, ::-1] for c in (0, 1))
        if not len(eye):
            return []
        dots = np.concatenate([eye, tip])
        box = Box(*dots.min(0).tolist(), *dots.max(0).tolist())
        ray = Ray(*eye.mean(0).tolist(), *tip.mean(0).tolist()) if len(tip) else None
        face = Box(
            *(eye.min(0) - 4).clip(0).tolist(), *(eye.max(0) + 5).clip(0, image.size).tolist()
        )
        return [Person(box, image.height, face, pointing=ray, facing_camera=True)]


@hookimpl
def deixis_trackers():
    return [Component("dots", DotTracker)]
