"""Places an answer in space, given a depth image."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis.geometry import Camera, point_in_box
from deixis.geometry.depth import NEAREST_MM
from deixis.kit.errors import InputError
from deixis.predictions import Prediction
from deixis.samples import Box, Picture, Sample


def located(prediction: Prediction, sample: Sample) -> Prediction:
    if (locate := sample.locate) is None or prediction.box is None:
        return prediction
    others = (
        replace(a, point_mm=locate(a.box) if a.box else None) for a in prediction.alternatives
    )
    placed = replace(prediction, point_mm=locate(prediction.box), alternatives=tuple(others))
    return placed if placed.point_mm else placed.noting("no depth reading inside the box")


def point_mm(
    depth: NDArray[Any], camera: Camera, depth_camera: Camera | None, box: Box
) -> tuple[float, float, float] | None:
    return point_in_box(box, depth, camera, depth_camera)


def camera_of(picture: Picture, camera: Camera | None) -> Camera:
    """The camera at the picture's scale, which may be a smaller copy of what it took."""
    if camera is None:
        raise InputError("A 3D point needs the image's `camera` as well as `depth`.")
    _check_shape("image", picture.width, picture.height, camera)
    return camera.resized(picture.width, picture.height)


def check_depth(depth: NDArray[Any], camera: Camera) -> None:
    if depth.ndim != 2 or not depth.size or depth.dtype.kind not in "uif" or depth.itemsize == 1:
        raise InputError(
            "Depth is (height, width) distances in mm, of 16 bits or more, "
            f"not {depth.shape} {depth.dtype}."
        )
    _check_shape("depth image", depth.shape[1], depth.shape[0], camera)
    if depth.dtype.kind == "f" and 0 < depth.max(where=np.isfinite(depth), initial=0) < NEAREST_MM:
        raise InputError("This depth seems to be in metres. Multiply it by 1000 to give mm.")


def _check_shape(name: str, width: int, height: int, camera: Camera) -> None:
    if not math.isclose(width / height, camera.width / camera.height, rel_tol=0.02):
        raise InputError(
            f"The {name} is {width}×{height} and its camera {camera.width}×{camera.height}, which "
            "is another shape. Align depth with the image, or give each its own camera."
        )
