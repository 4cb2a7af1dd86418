"""Reads a camera's intrinsics as Open3D, ROS, RealSense tools and RGB-D datasets write them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from deixis.geometry.camera import Camera
from deixis.kit.errors import InputError

MAX_BYTES = 1 << 16
SUFFIXES = (".json", ".yaml", ".yml", ".txt")
MATRIX_KEYS = ("intrinsic_matrix", "camera_matrix", "k")
DISTORTION_KEYS = ("distortion_coefficients", "d", "coeffs", "distortion")
UNREADABLE = (
    OSError,
    YAMLError,
    ValueError,
    TypeError,
    ArithmeticError,
    RecursionError,
    InputError,
)

Size = tuple[int, int]


class Intrinsics(NamedTuple):
    camera: Camera
    unit_mm: float | None
    """What a depth value of 1 stands for, if the file says."""


def read_intrinsics(
    given: str | Path | bytes | Sequence[float], sizes_px: Sequence[Size], option: str
) -> Intrinsics:
    """From a file's name, its contents as bytes, or FX,FY,CX,CY as a text or as numbers.

    `sizes_px` are those of the images that they may be meant for, the depth's first. A message
    names `option` as the way to give others.
    """
    try:
        fields = _fields(_text(given))
        unit_mm = None
        if scale := float(fields.get("depth_scale", 0)):
            # Open3D gives units per metre, and RealSense metres per unit.
            unit_mm = 1000 / scale if scale > 1 else 1000 * scale
        return Intrinsics(_camera(fields, sizes_px), unit_mm)
    except UNREADABLE as error:
        source = "" if isinstance(given, bytes) else f" from {given}"
        raise InputError(
            f"Can't read intrinsics{source} ({str(error).rstrip('.')}). Give {option} a file with "
            "fx, fy, cx and cy or a 3x3 matrix, or the numbers FX,FY,CX,CY."
        ) from None


def intrinsics_beside(source: Path, option: str) -> Path | None:
    """A file such as `intrinsics.json`, in the folder `source` or in the one above it."""
    for folder in (source, source.absolute().parent):
        named = sorted(folder.glob("*[Ii]ntrinsic*")) if folder.is_dir() else []
        files = [each for each in named if each.suffix.lower() in SUFFIXES]
        if len(files) > 1:
            names = " and ".join(each.name for each in files)
            raise InputError(f"{folder} has {names}. Choose one with {option}.")
        if files:
            return files[0]
    return None


def _text(given: str | Path | bytes | Sequence[float]) -> str:
    if isinstance(given, str) and not any(character.isalpha() for character in given):
        return given
    if isinstance(given, str | Path):
        with Path(given).expanduser().open("rb") as file:
            given = file.read(MAX_BYTES + 1)
    if not isinstance(given, bytes):
        return " ".join(map(str, given))
    if len(given) > MAX_BYTES:
        raise ValueError("it is too large")
    return given.decode("utf-8-sig")


def _fields(text: str) -> Mapping[str, Any]:
    if ":" in text:
        # JSON is YAML, but for its tabs. `rostopic echo` ends its YAML with ---.
        first: Any = next(YAML(typ="safe").load_all(text.expandtabs()), {})
        return {str(key).lower(): value for key, value in dict(first).items()}
    numbers = [float(each) for each in text.translate(str.maketrans(",()[]", "     ")).split()]
    if len(numbers) == 4:
        return dict(zip(("fx", "fy", "cx", "cy"), numbers, strict=True))
    if len(numbers) not in (9, 16):
        raise ValueError(f"it has {len(numbers)} numbers, not 4, 9 or 16")
    return {"k": np.reshape(numbers, (4, 4))[:3, :3] if len(numbers) == 16 else numbers}


def _camera(fields: Mapping[str, Any], sizes_px: Sequence[Size]) -> Camera:
    def first(*keys: str) -> Any:
        value = next((fields[key] for key in keys if key in fields), None)
        value = value.get("data") if isinstance(value, dict) else value
        if isinstance(value, list) and not _is_small(value):
            raise ValueError(f"{keys[0]} is too large")
        return value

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


def _is_small(rows: list[Any]) -> bool:
    """With YAML's aliases, a short file can nest lists to billions of numbers."""
    values = [value for row in rows[:17] if isinstance(row, list) for value in row[:17]]
    return max(len(rows), len(values)) <= 16 and not any(isinstance(it, list) for it in values)


def same_shape(one_px: Size, other_px: Size) -> bool:
    """Whether two sizes have the same ratio of width to height."""
    return abs(one_px[0] * other_px[1] / (one_px[1] * other_px[0]) - 1) < 0.01
