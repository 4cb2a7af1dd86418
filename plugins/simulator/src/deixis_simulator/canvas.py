"""Draws the room, the things and the people from a viewpoint, in colour and in depth."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from deixis.samples import Box
from deixis_simulator.room import Panel, panels
from deixis_simulator.things import Colour, Thing, cloud
from deixis_simulator.viewpoint import Array, Viewpoint

NEAR_MM = 120
NOTHING = 1 << 62


class Limb(NamedTuple):
    """A rod with round ends."""

    start_mm: Array
    end_mm: Array
    radius_mm: float
    colour: Colour


@dataclass(frozen=True)
class Canvas:
    view: Viewpoint
    rgb: Array
    depth_mm: Array
    """Infinite where there is nothing."""

    def copy(self) -> "Canvas":
        return Canvas(self.view, self.rgb.copy(), self.depth_mm.copy())

    def with_limbs(self, limbs: Iterable[Limb]) -> "Canvas":
        canvas = self.copy()
        for limb in limbs:
            canvas._draw_limb(limb)
        return canvas

    def _window(self, x: Array, y: Array, margin: float) -> tuple[slice, slice]:
        """The rows and columns around these points, as far as they are in the image."""

        def span(values: Array, size: int) -> slice:
            low, high = values.min() - margin, values.max() + margin + 1
            return slice(min(max(int(low), 0), size), min(max(int(high), 0), size))

        return span(y, self.view.height), span(x, self.view.width)

    def _blend(self, window: tuple[slice, slice], rgb: Array, cover: Array, depth: Array) -> None:
        behind, under = self.depth_mm[window], self.rgb[window]
        cover = cover * (depth < behind)
        under[:] = under + cover[..., None] * (rgb - under)
        np.copyto(behind, depth, where=cover >= 0.5)

    def _draw_limb(self, limb: Limb) -> None:
        x, y, z = self.view.project(np.array([limb.start_mm, limb.end_mm], np.float32))
        if z.min() < NEAR_MM:
            return
        radii = limb.radius_mm * self.view.focal_px / z
        rows, columns = window = self._window(x, y, radii.max() + 1)
        dx = np.arange(columns.start, columns.stop, dtype=np.float32) - x[0]
        dy = np.arange(rows.start, rows.stop, dtype=np.float32)[:, None] - y[0]
        run, rise = x[1] - x[0], y[1] - y[0]
        along = ((dx * run + dy * rise) / (run**2 + rise**2 + 1e-6)).clip(0, 1)
        radius = radii[0] + along * (radii[1] - radii[0])
        nx, ny = (dx - along * run) / radius, (dy - along * rise) / radius
        off = np.sqrt(nx * nx + ny * ny)
        nz = np.sqrt(np.maximum(1 - off * off, 0))
        lit = (0.76 + 0.2 * nz - 0.1 * nx - 0.08 * ny).clip(0, 1)
        self._blend(
            window,
            lit[..., None] * np.array(limb.colour, np.float32),
            ((1 - off) * radius + 0.5).clip(0, 1),
            z[0] + along * (z[1] - z[0]) - nz * limb.radius_mm,
        )

    def _draw_shadow(self, thing: Thing) -> None:
        x, y, z = self.view.project(np.add([thing.place_mm], (22, 14, 0)))
        radius = 85 * self.view.focal_px / max(z[0], NEAR_MM)
        rows, columns = window = self._window(x, y, radius)
        row, column = np.ogrid[rows, columns]
        off = ((column - x) / radius) ** 2 + ((row - y) / (0.45 * radius)) ** 2
        self.rgb[window] = self.rgb[window] * (1 - 0.4 * (1 - off.clip(0, 1)) ** 2)[..., None]

    def _draw_thing(self, thing: Thing) -> None:
        """Keeps the nearest point in each quarter of a pixel, then averages the quarters."""
        x, y, z, colours = _seen(thing, self.view)
        rows, columns = window = self._window(x, y, 1)
        height, width = rows.stop - rows.start, columns.stop - columns.start
        if z.min() < NEAR_MM or not height or not width:
            return
        # What lies outside the image lands on a border that is then cut off.
        row = (2 * (y - rows.start) + 2).astype(np.intp).clip(0, 2 * height + 1)
        column = (2 * (x - columns.start) + 2).astype(np.intp).clip(0, 2 * width + 1)
        nearest = np.full((2 * height + 2, 2 * width + 2), NOTHING)
        packed = (z * 8).astype(np.int64) << 24 | colours
        np.minimum.at(nearest.reshape(-1), row * (2 * width + 2) + column, packed)
        quarters = np.stack([nearest[r:-1:2, c:-1:2] for r in (1, 2) for c in (1, 2)])
        hits = (quarters != NOTHING).sum(0)
        rgb = np.stack([(quarters >> shift & 255).sum(0) for shift in (16, 8, 0)], axis=-1)
        depth = (quarters.min(0) >> 24) / 8
        self._blend(window, rgb / np.maximum(hits, 1)[..., None], hits / 4, depth)

    def _draw_panel(self, panel: Panel, rays: Array) -> None:
        low, size = np.array(panel.low_mm), np.subtract(panel.high_mm, panel.low_mm)
        start = (self.view.position_mm - low).tolist()
        flat = int(size.argmin())
        with np.errstate(divide="ignore", invalid="ignore"):
            depth = -start[flat] / rays[flat]
            u, v = ((start[k] + depth * rays[k]) / int(size[k]) for k in range(3) if k != flat)
        seen = (depth > 0) & (depth < self.depth_mm) & (u >= 0) & (u < 1) & (v >= 0) & (v < 1)
        rows, columns, _ = panel.texture.shape
        self.rgb[seen] = panel.texture[
            (v[seen] * (rows - 0.01)).astype(int), (u[seen] * (columns - 0.01)).astype(int)
        ]
        self.depth_mm[seen] = depth[seen]


def box_of(thing: Thing, view: Viewpoint) -> Box:
    """The thing's extent in the image, whose first pixel spans 0 to 1."""
    x, y, _, _ = _seen(thing, view)
    x, y = (x + 0.5).clip(0, view.width), (y + 0.5).clip(0, view.height)
    return Box(*(round(float(edge), 1) for edge in (x.min(), y.min(), x.max(), y.max())))


@lru_cache(maxsize=8)
def still_life(view: Viewpoint, wall: Colour, things: tuple[Thing, ...]) -> Canvas:
    """All but the people. The result is shared: draw on a copy."""
    canvas = _room(view, wall).copy()
    for thing in things:
        canvas._draw_shadow(thing)
    for thing in things:
        canvas._draw_thing(thing)
    return canvas


@lru_cache(maxsize=16)
def _room(view: Viewpoint, wall: Colour) -> Canvas:
    size = view.height, view.width
    canvas = Canvas(view, np.full((*size, 3), 240, np.uint8), np.full(size, np.inf, np.float32))
    rays = view.rays()
    for panel in reversed(panels(wall)):
        canvas._draw_panel(panel, rays)
    canvas.rgb[:] = Image.fromarray(canvas.rgb).filter(ImageFilter.BoxBlur(0.6))
    return canvas


def _seen(thing: Thing, view: Viewpoint) -> tuple[Array, Array, Array, Array]:
    pixel_mm = np.linalg.norm(thing.centre_mm - view.position_mm) / view.focal_px
    points, colours = cloud(thing.kind, thing.colour, 1 if pixel_mm < 6 else 2)
    return *view.project(points + np.array(thing.place_mm, np.float32)), colours
