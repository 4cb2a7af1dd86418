"""The objects on the table, each a dense cloud of shaded points that stands on the origin."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from deixis_simulator.viewpoint import Array, Point, unit

Colour = tuple[int, int, int]
Paint = Colour | None
Patch = tuple[Array, Paint]
"""A (rows, columns, 3) grid of points on a surface, and its colour."""

COLOURS: dict[str, Colour] = {
    "red": (205, 48, 44),
    "green": (96, 168, 62),
    "blue": (48, 104, 196),
    "yellow": (244, 200, 52),
}
WHITE, BROWN, LEAF = (244, 241, 232), (84, 56, 34), (58, 132, 62)
OWN = None
"""Paint in the colour that the thing is called by."""
LIGHT = unit(np.array([-0.45, -0.55, 0.7], "f"))
SHINE = unit(LIGHT + np.array([0, -0.92, 0.38], "f"))
SPACING_MM = 1.1


@dataclass(frozen=True)
class Thing:
    kind: str
    colour: str
    place_mm: Point

    @property
    def name(self) -> str:
        return f"{self.colour} {self.kind}"

    @property
    def centre_mm(self) -> Array:
        return np.add(self.place_mm, (0, 0, _height_mm(self.kind) / 2))


@cache
def cloud(kind: str, colour: str, coarseness: int) -> tuple[Array, Array]:
    """(N, 3) points in mm and (N,) colours as 0xRRGGBB; every `coarseness`th point each way."""
    points, surfaces = _surfaces(kind, coarseness)
    rgb = [lit * np.array(paint or COLOURS[colour], "f") + shine for lit, shine, paint in surfaces]
    red, green, blue = np.concatenate(rgb).clip(0, 255).astype(np.int32).T
    return points, red << 16 | green << 8 | blue


@cache
def _surfaces(kind: str, coarseness: int) -> tuple[Array, list[tuple[Array, Array, Paint]]]:
    points, surfaces = [], []
    for fine, paint in _patches(kind):
        step = min(coarseness, min(fine.shape[:2]) // 3)
        grid = fine[::step, ::step].astype(np.float32)
        normals = unit(np.cross(np.gradient(grid, axis=1), np.gradient(grid, axis=0)))
        lit = 0.66 + 0.4 * np.maximum(normals @ LIGHT, -0.3)
        shine = 110 * np.maximum(normals @ SHINE, 0.7) ** 50
        points.append(grid.reshape(-1, 3))
        surfaces.append((lit.reshape(-1, 1), shine.reshape(-1, 1), paint))
    return np.asfortranarray(np.concatenate(points)), surfaces  # projects faster


@cache
def _patches(kind: str) -> list[Patch]:
    return list(SHAPES[kind]())


@cache
def _height_mm(kind: str) -> float:
    return float(max(grid[..., 2].max() for grid, _ in _patches(kind)))


def _curve(corners: Sequence[Sequence[float]], rounding: int) -> Array:
    """Evenly spaced points along a polyline whose corners are cut `rounding` times."""
    line = np.array(corners, float)
    for _ in range(rounding):
        cuts = [point for a, b in pairwise(line) for point in ((3 * a + b) / 4, (a + 3 * b) / 4)]
        line = np.array([line[0], *cuts, line[-1]])
    along = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    steps = np.arange(0, along[-1], SPACING_MM)
    return np.stack([np.interp(steps, along, column) for column in line.T], axis=1)


def _circle(radius_mm: float) -> tuple[Array, Array]:
    angles = np.linspace(0, 2 * np.pi, int(2 * np.pi * radius_mm / SPACING_MM) + 6)
    return np.cos(angles), np.sin(angles)


def _turned(*profile: tuple[float, float], rounding: int = 3) -> Array:
    """What a lathe makes of a profile of (radius, height)."""
    radius, height = _curve(profile, rounding).T[:, :, None]
    cos, sin = _circle(radius.max())
    return np.stack([radius * cos, radius * sin, height + 0 * cos], axis=-1)


def _tube(radius_mm: float, *path: Point, pointed: bool = False) -> Array:
    spine = _curve(path, rounding=4)
    tangent = unit(np.gradient(spine, axis=0))
    across = unit(np.cross(tangent, (0.01, 1, 0)))
    cos, sin = _circle(radius_mm)
    ring = cos[:, None] * across[:, None] + sin[:, None] * np.cross(tangent, across)[:, None]
    taper = np.sin(np.linspace(0.03, np.pi - 0.03, len(spine))) ** (0.7 if pointed else 0)
    result: Array = spine[:, None] + radius_mm * taper[:, None, None] * ring
    return result


def _bottle() -> Iterator[Patch]:
    body = (0, 0), (44, 0), (44, 12), (44, 150), (44, 185), (17, 220), (15, 240), (15, 280)
    yield _turned(*body), OWN
    yield _turned((45.5, 50), (45.5, 135)), WHITE
    yield _turned((46.5, 82), (46.5, 102)), OWN
    yield _turned((18, 268), (18, 292), (18, 294), (0, 294)), WHITE


def _cup() -> Iterator[Patch]:
    yield _turned((0, 0), (50, 0), (54, 14), (57, 128)), OWN
    yield _turned((57, 127), (55, 133), (51, 127), (48, 100)), WHITE
    yield _turned((49, 102), (0, 102)), BROWN
    yield _tube(9, (55, 0, 104), (100, 0, 116), (104, 0, 44), (54, 0, 28)), OWN


def _apple() -> Iterator[Patch]:
    yield _turned((0, 8), (30, -4), (60, 34), (68, 88), (34, 124), (10, 110), (0, 98)), OWN
    yield _tube(3, (0, 0, 98), (0, 0, 122), (-7, 0, 138)), BROWN
    yield _tube(7, (0, 0, 120), (18, 0, 136), (42, 0, 136), pointed=True), LEAF


def _bowl() -> Iterator[Patch]:
    yield _turned((42, 0), (42, 8), (84, 30), (98, 88)), OWN
    yield _turned((98, 87), (96, 93), (92, 86), (78, 34), (30, 14), (0, 14)), WHITE


def _lamp() -> Iterator[Patch]:
    yield _turned((54, 0), (54, 14), (12, 20), (8, 50), (22, 90), (7, 130), (7, 200)), BROWN
    yield _turned((92, 165), (48, 285)), OWN
    yield _turned((48, 284), (0, 280)), WHITE


SHAPES: dict[str, Callable[[], Iterator[Patch]]] = {
    "bottle": _bottle,
    "cup": _cup,
    "apple": _apple,
    "bowl": _bowl,
    "lamp": _lamp,
}
NAMED = [
    (kind, colour) for kind in SHAPES for colour in COLOURS if (kind, colour) != ("apple", "blue")
]
"""Every kind and colour that the rig shows and has words for."""
