"""From a place in a colour image to a point in space, through a depth image."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from deixis.geometry.camera import Camera, Floats
from deixis.kit.errors import InputError

NEAREST_MM = 150
STEP_PX = 0.5
TOLERANCE_PX = 0.5
BOX_GRID = 7

Point = tuple[float, float, float]
"""A place in space: x, y and z."""


def point_at_pixel(
    pixel: Sequence[float], depth_mm: ArrayLike, camera: Camera, depth_camera: Camera | None = None
) -> Point | None:
    """What `camera` sees at (x, y), in mm in its own frame; None where depth has no reading.

    `depth_mm` is (H, W), where 0 and NaN mean no reading. It was taken by `depth_camera`, or else
    is aligned with `camera`'s image, at any scale.
    """
    z_mm = _surface_z_mm(np.array([pixel], float), depth_mm, camera, depth_camera)
    return _point(camera.unproject(pixel, z_mm[0]))


def point_in_box(
    box_px: Sequence[float], depth_mm: ArrayLike, camera: Camera, depth_camera: Camera | None = None
) -> Point | None:
    """The centre of the box x1, y1, x2, y2, at the median depth of its middle; as `point_at_pixel`.

    The middle is half the box's width and height, as its rim often shows what lies behind. Holes
    there are passed over.
    """
    low, high = np.clip(np.reshape(box_px, (2, 2)), 0, (camera.width, camera.height)) - 0.5
    if not (low < high).all():
        return None
    pixels = _grid(low + (high - low) / 4, high - (high - low) / 4)
    z_mm = _surface_z_mm(pixels, depth_mm, camera, depth_camera)
    read = np.sort(z_mm[np.isfinite(z_mm)])
    # A reading itself: the mean of the middle two could lie in the air between two surfaces.
    return (
        _point(camera.unproject((low + high) / 2, read[(len(read) - 1) // 2]))
        if read.size
        else None
    )


def points_in_box(
    box_px: Sequence[float], depth_mm: ArrayLike, camera: Camera, depth_camera: Camera | None = None
) -> Floats:
    """(N, 3): what is seen at a grid of pixels across the whole box, where depth has a reading."""
    pixels = _grid(*np.reshape(box_px, (2, 2)))
    points_mm = camera.unproject(pixels, _surface_z_mm(pixels, depth_mm, camera, depth_camera))
    return np.asarray(points_mm[np.isfinite(points_mm).all(-1)])


def _grid(low: Floats, high: Floats) -> Floats:
    return np.stack(np.meshgrid(*np.linspace(low, high, BOX_GRID).T), -1).reshape(-1, 2)


def _surface_z_mm(
    pixels: Floats, depth_mm: ArrayLike, camera: Camera, depth_camera: Camera | None
) -> Floats:
    """For (N, 2) pixels, the z in `camera`'s frame of the first surface that each one's ray meets.

    Each ray is followed across the depth image, which is far less work than warping that image.
    """
    image = np.asarray(depth_mm)
    if image.ndim != 2 or not image.size:
        raise InputError(f"A depth image has the shape (height, width), not {image.shape}.")
    source = (depth_camera or camera).resized(image.shape[1], image.shape[0])

    def seen_by_source(points_mm: ArrayLike) -> Floats:
        return source.from_depth_frame(camera.to_depth_frame(points_mm))

    baseline_mm = np.linalg.norm(seen_by_source([0, 0, 0]))
    steps = 2 + math.ceil(source.fx * baseline_mm / NEAREST_MM / STEP_PX)
    # Even steps in 1 / z are even steps across the depth image.
    along_mm = 1 / np.linspace(1 / NEAREST_MM, 1e-6, steps)
    rays = np.where(camera.contains(pixels)[:, None], camera.unproject(pixels), np.nan)[:, None]
    guesses = seen_by_source(rays * along_mm[:, None])
    at = source.project(guesses)
    inside = source.contains(at)
    columns, rows = np.moveaxis(np.where(inside[..., None], at + 0.5, 0).astype(int), -1, 0)
    read_mm = image[rows, columns]
    with np.errstate(all="ignore"):
        surface = guesses * (read_mm / guesses[..., 2])[..., None]
        surface = camera.from_depth_frame(source.to_depth_frame(surface))
        miss = np.linalg.norm(surface / surface[..., 2:] - rays, axis=-1)
    met = inside & (read_mm > 0) & (miss * source.fx <= TOLERANCE_PX)
    nearest: Floats = np.where(met, surface[..., 2], np.nan)
    return np.asarray(np.fmin.reduce(nearest, axis=-1))


def _point(point_mm: Floats) -> Point | None:
    x, y, z = point_mm.tolist()
    return (x, y, z) if np.isfinite(point_mm).all() else None
