"""Depth that comes as a video or a folder of images, and the colour camera that it belongs to."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deixis import InputError, Session
from deixis.contracts.importer import Lack
from deixis.geometry import depth_unit_mm, intrinsics_beside, read_intrinsics, same_shape
from deixis.kit import as_name
from deixis.sessions import FrameStream
from deixis_media import MediaOptions

SAME_LENGTH_S = 1
INTRINSICS_OPTION, UNIT_OPTION = "--set media.intrinsics", "--set media.depth_unit_mm=MM"
TUM_UNIT_MM = 0.2

Size = tuple[int, int]


class DepthCalibration(NamedTuple):
    depth: dict[str, object]
    """The depth stream's details."""
    colour: dict[str, object]
    unit_mm: float
    lacks: list[Lack]


def calibrate(
    source: Path,
    options: MediaOptions,
    images: Iterable[NDArray[np.generic]],
    depth_px: Size,
    colour_px: Size | None,
) -> DepthCalibration:
    """Depth is taken to be aligned to the colour image, at any scale. Its `images` are read only
    as far as is needed to find their unit."""
    camera, stated_mm = None, None
    if given := options.intrinsics or intrinsics_beside(source, INTRINSICS_OPTION):
        sizes_px = [depth_px, colour_px or depth_px]
        camera, stated_mm = read_intrinsics(given, sizes_px, INTRINSICS_OPTION)
    unit_mm = options.depth_unit_mm or stated_mm or _unit_mm(source, images)
    details: dict[str, object] = {"camera": camera.to_json()} if camera else {}
    if colour_px is None:
        lack = "its depth belongs to no camera"
        advice = "import it into a new session, in one command with its colour video"
    elif not same_shape(depth_px, colour_px):
        lack = "its depth and colour differ in shape, so they are not aligned"
        advice = "have the camera align depth to colour when it saves them"
    elif camera is None:
        lack = "it has no intrinsics"
        advice = "import it into a new session with --set media.intrinsics=FILE or FX,FY,CX,CY"
    else:
        return DepthCalibration(details, details, unit_mm, [])
    return DepthCalibration(details, {}, unit_mm, [Lack(f"{lack}. To get 3D points, {advice}.")])


def _unit_mm(source: Path, images: Iterable[NDArray[np.generic]]) -> float:
    listing = source / "depth.txt"
    if listing.is_file() and b"rgbd_dataset_freiburg" in listing.read_bytes():
        return TUM_UNIT_MM
    is_float = False
    for values in images:
        is_float = values.dtype.kind == "f"
        try:
            unit_mm = depth_unit_mm(values, UNIT_OPTION)
        except InputError as error:
            raise InputError(f"{source} {error}") from None
        if unit_mm:
            return unit_mm
    return 1000 if is_float else 1


def colour_of(
    source: Path,
    frames: int,
    length_s: float | None,
    session: Session,
    companions: Sequence[str],
    options: MediaOptions,
) -> FrameStream | None:
    """The video that depth with no colour of its own was taken with: that of the device that the
    options name, or else the one of its length that was imported with it."""
    videos = [each for each in session.of_kind("video") if len(each)]
    if options.name:
        return next((each for each in videos if each.device == as_name(options.name)), None)
    videos = [each for each in videos if each.device in companions]
    alike = [
        each
        for each in videos
        if len(each) == frames
        or (length_s and abs(each.times_ns[-1] / 1e9 - length_s) < SAME_LENGTH_S)
    ]
    if len(found := alike or videos * (length_s is None)) > 1:
        raise InputError(
            f"{source}: is it the depth of {' or '.join(each.device for each in found)}? Import it "
            "in one command with that video alone."
        )
    return found[0] if found else None
