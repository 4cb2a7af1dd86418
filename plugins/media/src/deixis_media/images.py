"""A folder of numbered depth images, perhaps with the colour images that were taken with them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from deixis import InputError, Session
from deixis.contracts.importer import Content, Imported, Lack
from deixis.contracts.sensor import Device
from deixis.geometry import depth_values, read_depth
from deixis.samples.pictures import open_image
from deixis.sessions import Item, Packet, StreamInfo
from deixis_media import MediaOptions
from deixis_media.depth import UNIT_OPTION, DepthCalibration, calibrate, colour_of
from deixis_media.frame_names import NUMBER, read_names, usual_step

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".ppm", ".bmp", ".npy")
USUAL_FPS = 30
ASSUMED_FPS = (
    f"{USUAL_FPS} frames a second are assumed. If that is wrong, import it into a new session "
    "with --set media.fps=RATE."
)
OTHER_RATE = 5
"""Names that give a rate this many times off the one that the user states are misread."""
_COLOUR = re.compile("colou?r|rgb|image", re.IGNORECASE)
_INFRARED = re.compile("(?<![a-z])(ir|infra|infrared|thermal)(?![a-z])", re.IGNORECASE)


def find_images(folder: Path) -> tuple[list[Path], list[Path]]:
    """The depth and the colour images, told apart by the names of their files or subfolders."""
    inner = [f for f in folder.iterdir() if _is_depth(f.name) or _COLOUR.search(f.name)]
    files = chain(folder.iterdir(), *(each.iterdir() for each in inner if each.is_dir()))
    names = {
        file: str(file.relative_to(folder))
        for file in sorted(files)
        if file.suffix.lower() in SUFFIXES
        and not file.name.startswith(".")
        and NUMBER.search(file.stem)
    }
    if depth := [file for file, name in names.items() if _is_depth(name)]:
        colour = [f for f, name in names.items() if _COLOUR.search(name) and not _is_depth(name)]
        return depth, colour
    with suppress(InputError):
        if names and (_is_depth(folder.resolve().name) or depth_values(min(names)).size):
            return list(names), []
    return [], []


def read_images(
    folder: Path, options: MediaOptions, session: Session, companions: Sequence[str]
) -> Imported:
    depth_files, colour_files = find_images(folder)
    if not depth_files:
        raise InputError(f"{folder}: it holds no numbered depth images.")
    depths, are_timed = read_names(depth_files, options.numbers)
    colours = _colours(colour_files, are_timed, options)
    video = None if colours else colour_of(folder, len(depths), None, session, companions, options)
    colour_px = open_image(colours[min(colours)]).size if colours else video and video.size_px
    if _is_infrared(folder, depth_files[0]):
        kind, known = "infrared", DepthCalibration({}, {}, 1, [])
    else:
        height, width = depth_values(depth_files[0]).shape
        images = map(depth_values, depths.values())
        kind, known = (
            "depth",
            calibrate(folder, options, images, (width, height), colour_px or None),
        )
    keys = sorted({*depths, *colours})
    fps = options.fps or (video.rate_hz if video else None)
    if are_timed:
        _check_rate(folder, list(depths), options)
        fps, times_ns = None, [key - keys[0] for key in keys]
    elif video and len(video) == len(keys) and not options.fps:
        times_ns = video.times_ns.tolist()
    else:
        if not fps:
            known.lacks.append(Lack(ASSUMED_FPS))
        fps = fps or USUAL_FPS
        times_ns = [round((key - keys[0]) * 1e9 / fps) for key in keys]

    def items() -> Iterator[Content]:
        for key, time_ns in zip(keys, times_ns, strict=True):
            if key in colours:
                yield Item("video", time_ns, _colour(colours[key], colour_px))
            if key in depths:
                yield Item(kind, time_ns, read_depth(depths[key], known.unit_mm, UNIT_OPTION))
        yield from known.lacks

    clock = video.clock if video else "file"
    streams = [StreamInfo(kind, kind, clock, fps, details=known.depth)]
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


def _is_infrared(folder: Path, file: Path) -> bool:
    name = f"{folder.resolve().name}/{file.relative_to(folder)}"
    return bool(_INFRARED.search(name)) and not _is_depth(name)


def _colours(files: list[Path], are_timed: bool, options: MediaOptions) -> dict[int, Path]:
    if not files:
        return {}
    colours = read_names(files, options.numbers)
    if colours.are_timed != are_timed:
        raise InputError(
            f"{files[0].parent}: of the colour and the depth images, one kind is named by time and "
            "the other by number, so they can't be paired. Name both in the same way."
        )
    return colours.files


def _check_rate(folder: Path, times_ns: list[int], options: MediaOptions) -> None:
    if not options.fps or options.numbers or len(times_ns) < 2:
        return
    fps = 1e9 / usual_step(times_ns)
    if not 1 / OTHER_RATE < fps / options.fps < OTHER_RATE:
        raise InputError(
            f"{folder}: as times, the names give {fps:.3g} frames a second, and media.fps is "
            f"{options.fps:g}. Leave that out, or say what the number in a name is, with "
            "--set media.numbers=count, s, ms, us or ns."
        )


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
