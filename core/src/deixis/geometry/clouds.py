"""An object's points in space, from its mask and a depth image."""

import math
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis.geometry.camera import Camera, Floats
from deixis.geometry.depth import NEAREST_MM

MOST_POINTS = 4096
"""About as many as grasp planners take. A larger object's are thinned evenly."""
FEWEST_POINTS = 8
SURROUNDINGS = 0.3
"""How far around the object its support is looked for, as a share of its size."""
NEIGHBOURS, STRAY = 16, 2
"""A stray point is so many times further from its neighbours than the typical point."""
GAP = 0.05
"""A step in depth of this share of the distance parts the object from what lies behind."""
PLANE_TRIALS, PLANE_SAMPLES = 64, 512
NOISE = 0.007
"""How far a reading may lie off a flat surface, as a share of its distance."""
FLAT_SHARE = 0.7
"""If more of the object than this lies in its support's plane, it is flat itself, like a sheet."""


def object_points(
    mask: NDArray[np.bool_], depth_mm: NDArray[Any], camera: Camera, depth_camera: Camera | None
) -> Floats:
    """(N, 3) in mm in the frame of `camera`, whose image the mask is of. N may be 0.

    A mask's rim, and a gap such as a handle's, show the table or the wall. Those points are left
    out. The depth is aligned with the image unless it has a `depth_camera`.
    """
    if not mask.any():
        return np.empty((0, 3))
    points_mm, is_inside = _points_around(mask, depth_mm, camera, depth_camera or camera)
    inside_mm = points_mm[is_inside]
    if len(inside_mm) < FEWEST_POINTS:
        return inside_mm
    is_support = _in_plane_of(points_mm[~is_inside], inside_mm)
    if is_support.mean() <= FLAT_SHARE:
        inside_mm = inside_mm[~is_support]
    kept = np.linspace(0, len(inside_mm) - 1, min(len(inside_mm), MOST_POINTS)).astype(int)
    return _main_layer(_without_strays(inside_mm[kept]))


def centre_and_size(points_mm: Floats) -> tuple[Floats, Floats]:
    """The point nearest to their middle, which for a banana lies in the air, and their extent."""
    low, middle, high = np.percentile(points_mm, [0.5, 50, 99.5], axis=0)
    return points_mm[np.linalg.norm(points_mm - middle, axis=1).argmin()], high - low


def _points_around(
    mask: NDArray[np.bool_], depth_mm: NDArray[Any], camera: Camera, source: Camera
) -> tuple[Floats, NDArray[np.bool_]]:
    """What depth shows in and around the mask, and which of those points lie in it."""
    source = source.resized(depth_mm.shape[1], depth_mm.shape[0])
    xs, ys = np.flatnonzero(mask.any(0)), np.flatnonzero(mask.any(1))
    margin_px = SURROUNDINGS * max(int(np.ptp(xs)), int(np.ptp(ys)), 10)
    low_px = np.maximum((xs[0] - margin_px, ys[0] - margin_px), 0)
    high_px = np.minimum((xs[-1] + margin_px, ys[-1] + margin_px), np.array(mask.shape[::-1]) - 1)

    readings = np.count_nonzero(mask) * (source.fx / camera.fx) ** 2
    step = max(int(math.sqrt(readings / MOST_POINTS)), 1)
    (left, top), (right, bottom) = _seen_by(source, camera, low_px, high_px)
    rows, columns = np.mgrid[top:bottom:step, left:right:step]
    z_mm = depth_mm[rows, columns]
    is_read = np.isfinite(z_mm) & (z_mm > 0)
    read_mm = source.unproject(np.stack([columns, rows], -1)[is_read], z_mm[is_read])
    points_mm = camera.from_depth_frame(source.to_depth_frame(read_mm))

    pixels = camera.project(points_mm).round()
    is_near = ((low_px <= pixels) & (pixels <= high_px)).all(-1)
    x, y = pixels[is_near].astype(int).T
    return points_mm[is_near], mask[y, x]


def _seen_by(source: Camera, camera: Camera, low_px: Floats, high_px: Floats) -> NDArray[np.int64]:
    """The corners of the part of `source`'s image that may show this part of `camera`'s."""
    corners = list(product(*zip(low_px, high_px, strict=True)))
    points_mm = np.concatenate([camera.unproject(corners, z_mm) for z_mm in (NEAREST_MM, 1e6)])
    pixels = source.project(source.from_depth_frame(camera.to_depth_frame(points_mm)))
    size_px = source.width, source.height
    if not np.isfinite(pixels).all():  # beyond a lens model
        return np.array([(0, 0), size_px])
    return np.asarray(np.clip([pixels.min(0), pixels.max(0) + 2], 0, size_px), np.int64)


def _in_plane_of(around_mm: Floats, points_mm: Floats) -> NDArray[np.bool_]:
    """Which points lie in or behind a plane that holds a third of the surroundings."""
    none = np.zeros(len(points_mm), bool)
    if len(around_mm) < FEWEST_POINTS:
        return none
    random = np.random.default_rng(0)
    samples_mm = random.choice(around_mm, PLANE_SAMPLES)
    first, second, third = random.choice(around_mm, (3, PLANE_TRIALS))
    normals = np.cross(second - first, third - first)
    with np.errstate(invalid="ignore"):  # three points in a line give NaN, which holds none
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    noise_mm = NOISE * np.median(points_mm[:, 2])
    holds = abs(samples_mm @ normals.T - (first * normals).sum(1)) < noise_mm
    plane_mm = samples_mm[holds[:, holds.sum(0).argmax()]]
    if 3 * len(plane_mm) < PLANE_SAMPLES:
        return none
    centre_mm = plane_mm.mean(0)
    normal = np.linalg.svd(plane_mm - centre_mm, full_matrices=False).Vh[-1]
    towards_camera = normal * -np.sign(normal @ centre_mm)
    return np.asarray((points_mm - centre_mm) @ towards_camera < noise_mm)


def _without_strays(points_mm: Floats) -> Floats:
    """At an edge, a depth camera gives a thin trail of points in the air behind the object."""
    from scipy.spatial import KDTree  # slow to import

    distances_mm, _ = KDTree(points_mm).query(points_mm, min(NEIGHBOURS, len(points_mm)))
    spacing_mm = distances_mm.reshape(len(points_mm), -1).mean(1)
    return np.asarray(points_mm[spacing_mm <= STRAY * np.median(spacing_mm)])


def _main_layer(points_mm: Floats) -> Floats:
    """The largest set of points that no gap in depth divides."""
    by_depth = np.argsort(points_mm[:, 2], kind="stable")
    z_mm = points_mm[by_depth, 2]
    gaps = np.flatnonzero(np.diff(z_mm) > GAP * z_mm[:-1])
    return points_mm[np.sort(max(np.split(by_depth, gaps + 1), key=len))]
