"""Fixations: where the gaze rests in the wearer's own video."""

import math
from collections.abc import Iterable, Iterator
from statistics import median
from typing import NamedTuple

from deixis.sessions.items import Gaze

RADIUS = 0.03
"""How far gaze may stray within a fixation, as a share of the image's width: about 2.5°."""
SHORTEST_NS = 80_000_000
BLINK_NS = 300_000_000


class Fixation(NamedTuple):
    start_ns: int
    end_ns: int
    x_px: float
    y_px: float

    def misses_ns(self, time_ns: int) -> int:
        return max(self.start_ns - time_ns, time_ns - self.end_ns, 0)


def fixations(gazes: Iterable[tuple[int, Gaze]], size_px: tuple[int, int]) -> list[Fixation]:
    """Leaves out gaze that is outside an image of this size, or from glasses that aren't worn."""
    width, height = size_px
    usable = (
        (time_ns, gaze)
        for time_ns, gaze in gazes
        if gaze.worn and 0 <= gaze.x_px < width and 0 <= gaze.y_px < height
    )
    return [
        Fixation(run[0][0], run[-1][0], *_centre_px([gaze for _, gaze in run]))
        for run in _runs(usable, RADIUS * width)
        if run[-1][0] - run[0][0] >= SHORTEST_NS
    ]


def _runs(gazes: Iterable[tuple[int, Gaze]], radius_px: float) -> Iterator[list[tuple[int, Gaze]]]:
    run: list[tuple[int, Gaze]] = []
    x_px = y_px = 0.0
    for time_ns, gaze in gazes:
        strayed = math.hypot(gaze.x_px - x_px, gaze.y_px - y_px) > radius_px
        if run and (strayed or time_ns - run[-1][0] > BLINK_NS):
            yield run
            run = []
        run.append((time_ns, gaze))
        x_px += (gaze.x_px - x_px) / len(run)
        y_px += (gaze.y_px - y_px) / len(run)
    if run:
        yield run


def _centre_px(gazes: list[Gaze]) -> tuple[float, float]:
    return median(gaze.x_px for gaze in gazes), median(gaze.y_px for gaze in gazes)
