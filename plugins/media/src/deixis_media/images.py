"""A folder of numbered depth images, perhaps with the colour images that were taken with them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from io import BytesIO
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from deixis import InputError, Session
from deixis.contracts.importer import Content, Imported, Lack
from deixis.contracts.sensor import Device
from deixis.samples.pictures import open_image
from deixis.sessions import Item, Packet, StreamInfo
from deixis_media import MediaOptions
from deixis_media.depth import calibrate, colour_of

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".ppm", ".bmp", ".npy")
USUAL_FPS = 30
ASSUMED_FPS = (
    f"{USUAL_FPS} frames a second are assumed. If that is wrong, import it into a new session "
    "with --set media.fps=RATE."
)
UNIX_DIGITS = 10
"""Of a Unix time in seconds. Each further three make it ms, µs or ns."""
_COLOUR = re.compile("colou?r|rgb|image", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")

Numbered = dict[Decimal, Path]


def find_images(folder: Path) -> tuple[list[Path], list[Path]]:
    """The depth and the colour images, told apart by the names of their files or subfolders."""
    inner = [f for f in folder.iterdir() if _is_depth(f.name) or _COLOUR.search(f.name)]
    files = chain(folder.iterdir(), *(each.iterdir() for each in inner if each.is_dir()))
    names = {
        file: str(file.relative_to(folder))
        for file in sorted(files)
        if file.suffix.lower() in SUFFIXES
        and not file.name.startswith(".")
        and _NUMBER.search(file.stem)
    }
    if depth := [file for file, name in names.items() if _is_depth(name)]:
        colour = [f for f, name in names.items() if _COLOUR.search(name) and not _is_depth(name)]
        return depth, colour
    with suppress(InputError):
        if names and (_is_depth(folder.resolve().name) or _depth_values(min(names)).size):
            return list(names), []
    return [], []


def read_images(
    folder: Path, options: MediaOptions, session: Session, companions: Sequence[str]
) -> Imported:
    depths, colours = map(_numbered, find_images(folder))
    if not depths:
        raise InputError(f"{folder}: it holds no numbered depth images.")
    video = None if colours else colour_of(folder, len(depths), None, session, companions, options)
    height, width = _depth_values(depths[min(depths)]).shape
    colour_px = open_image(colours[min(colours)]).size if colours else video and video.size_px
    known = calibrate(folder, options, (width, height), colour_px or None)
    fps = options.fps or (video.rate_hz if video else None)
    numbers = sorted({*depths, *colours})
    if (times_ns := _stamps_ns(numbers)) is not None:
        fps = None
    elif video and len(video) == len(numbers) and not options.fps:
        times_ns = video.times_ns.tolist()
    else:
        if not fps:
            known.lacks.append(Lack(ASSUMED_FPS))
        fps = fps or USUAL_FPS
        times_ns = [round(int(number - numbers[0]) * 1e9 / fps) for number in numbers]

    def items() -> Iterator[Content]:
        for number, time_ns in zip(numbers, times_ns, strict=True):
            if number in colours:
                yield Item("video", time_ns, _colour(colours[number], colour_px))
            if number in depths:
                yield Item("depth", time_ns, _depth_mm(depths[number], known.unit_mm))
        yield from known.lacks

    clock = video.clock if video else "file"
    streams = [StreamInfo("depth", "depth", clock, fps, details=known.depth)]
    if colours or video:
        name = video.short_name if video else "video"
        streams.insert(0, StreamInfo(name, "video", clock, fps, details=known.colour))
    if video:
        return Imported(video.device, Device(streams), items(), joins=True)
    return Imported(
        options.name or folder.resolve().name, Device(streams, {"start_ns": 0}), items()
    )


def _is_depth(name: str) -> bool:
    return "depth" in name.lower()


def _numbered(files: list[Path]) -> Numbered:
    """By the last number in each name."""
    found: Numbered = {}
    for file in files:
        if (other := found.setdefault(Decimal(_NUMBER.findall(file.stem)[-1]), file)) != file:
            raise InputError(f"{other} and {file} have the same number. Keep one in the folder.")
    return found


def _stamps_ns(numbers: list[Decimal]) -> list[int] | None:
    """Since the first, if the numbers are times rather than counts."""
    digits = len(str(int(numbers[0])))
    if digits < UNIX_DIGITS and all(number.as_tuple().exponent == 0 for number in numbers):
        return None
    unit_ns = 10**9 // 1000 ** min(3, max(0, digits - UNIX_DIGITS) // 3)
    return [int((number - numbers[0]) * unit_ns) for number in numbers]


def _depth_values(file: Path) -> NDArray[np.generic]:
    try:
        is_array = file.suffix.lower() == ".npy"
        values = np.load(file) if is_array else np.asarray(Image.open(BytesIO(file.read_bytes())))
    except (OSError, EOFError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{file}: can't read it ({error}). Move it out of the folder.") from None
    if values.ndim != 2 or values.itemsize < 2 or values.dtype.kind not in "uif":
        raise InputError(
            f"{file} is a picture of depth, and holds no distances. Save depth as 16-bit PNG."
        )
    return np.asarray(values)


def _depth_mm(file: Path, unit_mm: float | None) -> NDArray[np.uint16]:
    """Floats are metres, unless the unit is given."""
    values = _depth_values(file)
    depth_mm = (
        values.astype(float) * (unit_mm or (1000 if values.dtype.kind == "f" else 1))
    ).round()
    in_range = (depth_mm > 0) & (depth_mm < 1 << 16)
    if in_range.sum() < np.sum(np.isfinite(depth_mm) & (depth_mm > 0)) / 2:
        raise InputError(
            f"{file}: most of it lies beyond 65 m, so its unit must be another. Say how many mm "
            "a value of 1 is, with --set media.depth_unit_mm=MM."
        )
    return np.where(in_range, depth_mm, 0).astype(np.uint16)


def _colour(file: Path, size_px: object) -> Packet | NDArray[np.uint8]:
    """An upright JPEG is stored as it is."""
    if (image := open_image(file)).size != size_px:
        raise InputError(
            f"{file} differs in size from the first image. Give each camera a folder of its own."
        )
    with Image.open(file) as stored:
        is_upright = stored.getexif().get(ExifTags.Base.Orientation, 1) == 1
        is_plain = stored.format == "JPEG" and stored.mode == "RGB" and is_upright
    return Packet("mjpeg", file.read_bytes()) if is_plain else np.asarray(image)
