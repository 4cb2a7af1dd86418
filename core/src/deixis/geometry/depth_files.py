"""Reads one depth image: a PNG, TIFF or PGM of 16 bits or more, or a NumPy array."""

from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from deixis.geometry.camera import Camera
from deixis.geometry.depth_units import depth_unit_mm
from deixis.geometry.intrinsics import Size, read_intrinsics
from deixis.kit.errors import InputError

FARTHEST_MM = np.iinfo(np.uint16).max
MOST_PIXELS = 1 << 24
"""Far more than any depth camera has. A small file that claims more isn't unpacked."""
NPY_MAGIC = b"\x93NUMPY"
UNREADABLE = (OSError, EOFError, SyntaxError, ValueError, MemoryError, Image.DecompressionBombError)


def read_depth(
    file: Path | bytes, unit_mm: float | None = None, unit_option: str = "unit_mm"
) -> NDArray[np.uint16]:
    """(H, W) in mm, where 0 means no reading, from a file or its contents.

    A value of 1 is `unit_mm`: by default 1 mm, or 1 m in floats that fit metres. A message that
    asks for another unit names `unit_option`.
    """
    return _in_mm(depth_values(file), unit_mm, _name(file), unit_option)


def read_rgbd(
    depth: Path | bytes,
    intrinsics: str | Path | bytes,
    image_px: Size,
    unit_mm: float | None = None,
    options: tuple[str, str] = ("intrinsics", "unit_mm"),
) -> tuple[NDArray[np.uint16], Camera]:
    """The `depth` and the `camera` that `predict` takes with an image of the size `image_px`.

    The files are those of `read_depth` and `read_intrinsics`. `options` are the names that
    messages give to the intrinsics and the unit.
    """
    values = depth_values(depth)
    depth_px = values.shape[1], values.shape[0]
    camera, stated_mm = read_intrinsics(intrinsics, [depth_px, image_px], options[0])
    return _in_mm(values, unit_mm or stated_mm, _name(depth), options[1]), camera


def _name(file: Path | bytes) -> str:
    return str(file) if isinstance(file, Path) else "The depth image"


def depth_values(file: Path | bytes) -> NDArray[np.generic]:
    """The (H, W) numbers of a depth file, in its own unit."""
    name = _name(file)
    try:
        values = _decoded(file.read_bytes() if isinstance(file, Path) else file)
    except UnidentifiedImageError:
        raise InputError(f"{name}: can't read it. It is no PNG, TIFF, PGM or .npy file.") from None
    except UNREADABLE as error:
        raise InputError(f"{name}: can't read it ({error}).") from None
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if values.ndim != 2 or not values.size or values.itemsize < 2 or values.dtype.kind not in "uif":
        raise InputError(
            f"{name} is a picture of depth, and holds no distances. Save depth as 16-bit PNG."
        )
    return values


def _in_mm(
    values: NDArray[np.generic], unit_mm: float | None, name: str, unit_option: str
) -> NDArray[np.uint16]:
    try:
        unit_mm = unit_mm or depth_unit_mm(values, unit_option) or 1
    except InputError as error:
        raise InputError(f"{name} {error}") from None
    depth_mm = (values.astype(float) * unit_mm).round()
    is_read = np.isfinite(depth_mm) & (depth_mm > 0)
    in_range = is_read & (depth_mm <= FARTHEST_MM)
    if in_range.sum() < is_read.sum() / 2:
        raise InputError(
            f"{name}: most of it lies beyond 65 m, so its unit must be another. Say how many mm "
            f"a value of 1 is, with {unit_option}."
        )
    return np.where(in_range, depth_mm, 0).astype(np.uint16)


def _decoded(contents: bytes) -> NDArray[np.generic]:
    if contents.startswith(NPY_MAGIC):
        return np.asarray(np.load(BytesIO(contents)))
    with Image.open(BytesIO(contents), formats=("PNG", "TIFF", "PPM", "JPEG", "BMP")) as image:
        if image.width * image.height > MOST_PIXELS:
            raise ValueError(f"{image.width}×{image.height} pixels are too many")
        return np.asarray(image)
