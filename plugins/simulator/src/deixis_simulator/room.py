"""The room and its table: flat, painted rectangles."""

from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from deixis_simulator.things import Colour
from deixis_simulator.viewpoint import Array, Point

TABLE_HEIGHT_MM = 760
TABLE_Y_MM = 1250, 1900
WALLS: tuple[Colour, ...] = (208, 219, 208), (228, 216, 198), (204, 215, 226), (226, 210, 204)


class Panel(NamedTuple):
    """The rectangle between two corners that agree on one axis."""

    low_mm: Point
    high_mm: Point
    texture: Array
    """(rows, columns, 3): columns run along the first free axis, and rows along the second."""


@cache
def panels(wall: Colour) -> list[Panel]:
    near, far = TABLE_Y_MM
    top = TABLE_HEIGHT_MM
    plain, edge = np.array([[wall]]) * 0.93, np.array([[(176, 136, 94)]])
    return [
        Panel((-2600, -600, 0), (2600, 3700, 0), _wood((150, 122, 98), 1040, 860, plank=36)),
        Panel((-2600, 3700, 0), (2600, 3700, 3000), _back_wall(wall)),
        Panel((-2600, -600, 0), (2600, -600, 3000), plain),
        *(Panel((x, -600, 0), (x, 3700, 3000), plain) for x in (-2600, 2600)),
        *(Panel((x, near + 40, 0), (x + 60, near + 40, top), edge * 0.8) for x in (-860, 800)),
        Panel((-920, near, top - 45), (920, near, top), edge),
        Panel((-920, near, top), (920, far, top), _wood((224, 190, 146), 368, 130, plank=33)),
    ]


def _wood(colour: Colour, columns: int, rows: int, plank: int) -> Array:
    rng = np.random.default_rng(0)
    streaks = Image.fromarray(rng.normal(1, 0.022, (rows, 9)).astype(np.float32))
    grain = np.array(streaks.resize((columns, rows)))
    grain *= rng.normal(1, 0.025, rows // plank + 1).repeat(plank)[:rows, None]
    grain[::plank] *= 0.92
    result: Array = grain[..., None] * colour
    return result


def _back_wall(colour: Colour) -> Array:
    wall = Image.new("RGB", (1040, 600), colour)
    draw = ImageDraw.Draw(wall)  # drawn upside down: rows rise from the floor
    white = 246, 244, 238
    draw.rectangle((0, 0, 1040, 26), white)
    draw.rectangle((130, 190, 380, 440), (186, 218, 240))
    draw.pieslice((130, 130, 330, 250), 0, 180, (150, 192, 140))
    draw.pieslice((230, 146, 380, 234), 0, 180, (124, 174, 122))
    draw.rectangle((126, 184, 384, 444), outline=white, width=10)
    draw.line((255, 190, 255, 440), white, 7)
    draw.line((130, 320, 380, 320), white, 7)
    draw.rectangle((700, 260, 860, 375), (250, 240, 222), (120, 92, 66), width=6)
    draw.polygon([(714, 274), (760, 340), (806, 274)], (110, 140, 160))
    draw.polygon([(770, 274), (810, 320), (846, 274)], (214, 150, 110))
    daylight = 1.03 - 0.09 * np.linspace(-0.6, 1.2, 1040)[:, None] ** 2
    result: Array = np.asarray(wall) * daylight
    return result
