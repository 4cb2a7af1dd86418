"""Reads a camera's intrinsics as Open3D, ROS, RealSense tools and RGB-D datasets write them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from deixis import InputError
from deixis.geometry import Camera
from deixis_media import MediaOptions

MAX_BYTES = 1 << 16
SUFFIXES = (".json", ".yaml", ".yml", ".txt")
MATRIX_KEYS = ("intrinsic_matrix", "camera_matrix", "k")
DISTORTION_KEYS = ("distortion_coefficients", "d", "coeffs", "distortion")

Size = tuple[int, int]


class Intrinsics(NamedTuple):
    camera: Camera | None
    unit_mm: float | None
    """Of the depth values, if the options or the file say."""


def intrinsics_for(source: Path, options: MediaOptions, sizes_px: Sequence[Size]) -> Intrinsics:
    """Those that the options give, or else a file in the source or beside it. `sizes_px` are
    those of the images that they may be meant for."""
    given = options.intrinsics or _beside(source)
    if given is None:
        return Intrinsics(None, options.depth_unit_mm)
    try:
        fields = _fields(given)
        unit_mm = options.depth_unit_mm
        if not unit_mm and (scale := float(fields.get("depth_scale", 0))):
            # Open3D gives units per metre, and RealSense metres per unit.
            unit_mm = 1000 / scale if scale > 1 else 1000 * scale
        return Intrinsics(_camera(fields, sizes_px), unit_mm)
    except (OSError, YAMLError, ValueError, TypeError, RecursionError, InputError) as error:
        raise InputError(
            f"Can't read intrinsics from {given} ({str(error).rstrip('.')}). Give a file with fx, "
            "fy, cx and cy or a 3x3 matrix, or the numbers: --set media.intrinsics=FX,FY,CX,CY."
        ) from None


def _beside(source: Path) -> str | None:
    for folder in (source, source.absolute().parent):
        files = sorted(folder.glob("*[Ii]ntrinsic*")) if folder.is_dir() else []
        if len(files := [each for each in files if each.suffix.lower() in SUFFIXES]) > 1:
            names = " and ".join(each.name for each in files)
            raise InputError(f"{folder} has {names}. Choose with --set media.intrinsics=FILE.")
        if files:
            return str(files[0])
    return None


def _fields(given: str | tuple[float, ...]) -> Mapping[str, Any]:
    text = " ".join(map(str, given)) if isinstance(given, tuple) else given
    if any(character.isalpha() for character in text):
        if (file := Path(text).expanduser()).stat().st_size > MAX_BYTES:
            raise ValueError("it is too large")
        text = file.read_text("utf-8-sig").expandtabs()  # JSON is YAML, but for its tabs
        if ":" in text:
            first = next(YAML(typ="safe").load_all(text))  # `rostopic echo` ends it with ---
            return {str(key).lower(): value for key, value in dict(first).items()}
    numbers = [float(each) for each in text.replace(",", " ").split()]
    if len(numbers) == 4:
        return dict(zip(("fx", "fy", "cx", "cy"), numbers, strict=True))
    return {"k": np.reshape(numbers, (4, 4))[:3, :3] if len(numbers) == 16 else numbers}


def _camera(fields: Mapping[str, Any], sizes_px: Sequence[Size]) -> Camera:
    def first(*keys: str) -> Any:
        value = next((fields[key] for key in keys if key in fields), None)
        return value.get("data") if isinstance(value, dict) else value

    lens = [first("fx"), first("fy"), first("cx", "ppx"), first("cy", "ppy")]
    if (stored := first(*MATRIX_KEYS)) is not None:
        matrix = np.reshape(stored, (3, 3)).astype(float)
        matrix = matrix.T if matrix[2, :2].any() else matrix  # Open3D's is by columns
        lens = [matrix[0, 0], matrix[1, 1], matrix[0, 2], matrix[1, 2]]
    if None in lens:
        raise ValueError("it has no focal length and centre")
    fx, fy, cx, cy = map(float, lens)
    size_px = first("width", "image_width", "w"), first("height", "image_height", "h")
    if None in size_px:
        size_px = min(sizes_px, key=lambda size: abs(size[0] - 2 * cx) + abs(size[1] - 2 * cy))
    size_px = int(size_px[0]), int(size_px[1])
    camera = Camera(*size_px, fx, fy, cx, cy, first(*DISTORTION_KEYS) or ())
    if not (same_shape(size_px, sizes_px[0]) and camera.contains([cx, cy])):
        raise ValueError("they don't fit an image of {}x{}".format(*sizes_px[0]))
    return camera


def same_shape(one_px: Size, other_px: Size) -> bool:
    return abs(one_px[0] * other_px[1] / (one_px[1] * other_px[0]) - 1) < 0.01
