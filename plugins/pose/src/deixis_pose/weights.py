"""Finds the networks' weights (Apache-2.0): where the user says, or else at their publisher."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from deixis import InputError
from deixis.kit import say, warn
from deixis_pose import PoseOptions


class Published(NamedTuple):
    generation: int
    """The version in Google's storage."""
    sha256: str


FILES = {
    "face_detection_full_range_sparse.tflite": Published(
        1674261618323821, "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1"
    ),
    "hand_landmark_full.tflite": Published(
        1661875760968579, "11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3"
    ),
    "palm_detection_full.tflite": Published(
        1662745358034050, "1b14e9422c6ad006cde6581a46c8b90dd573c07ab7f3934b5589e7cea3f89a54"
    ),
    "pose_detection.tflite": Published(
        1678737489600422, "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c"
    ),
    "pose_landmark_full.tflite": Published(
        1661875894245786, "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f"
    ),
}
CENTERFACE = "centerface.onnx"
CENTERFACE_SHA256 = "09189deaaf8646c5c51a68447e3c744ea1e211798155d4728c20507b9f5aefbc"
TIMEOUT_S = 10
GET_WHEEL = (
    "pip download --no-deps --python-version 3.12 --platform manylinux_2_28_x86_64 "
    "mediapipe==0.10.21"
)
"""That release has no wheel for Python 3.13 or for Linux on Arm. Any wheel will do on any machine,
as it is only read."""
ADVICE = (
    f"To get the pose tracker's weights, run `{GET_WHEEL}` and set DEIXIS_POSE_WEIGHTS to that "
    "wheel, or leave it unset and run `deixis fetch` with a network."
)


def fetch(options: PoseOptions) -> dict[str, Path]:
    """Downloads what is missing, and says where the tracker's and CenterFace's weights lie."""
    read(found := locate(options))
    try:
        return {"pose": found, "centerface": locate_centerface(options, download=True)}
    except InputError as error:
        if not options.weights:
            raise
        # Whoever names a folder of weights may be offline, and may have no face to blur.
        warn(f"{error} Until then, an export that must blur faces stops.")
        return {"pose": found}


def locate(options: PoseOptions) -> Path:
    """The user's folder or wheel, or else the folder of downloads once it is complete."""
    if options.weights:
        return options.weights
    for name, (generation, sha256) in FILES.items():
        url = f"{str(options.url).rstrip('/')}/{name}?generation={generation}"
        _download(url, name, sha256, ADVICE)
    return _downloads()


def locate_centerface(options: PoseOptions, download: bool = False) -> Path:
    """CenterFace's weights (MIT): in or beside the user's `weights`, or among the downloads.

    With `weights` set, they are downloaded only if asked for.
    """
    advice = (
        f"Run `deixis fetch` with a network, or put {options.centerface_url} in a folder with the "
        "pose tracker's weights, and set DEIXIS_POSE_WEIGHTS to that folder."
    )
    file = _downloads() / CENTERFACE
    if given := options.weights:
        folder = given if given.is_dir() else given.parent
        file = min(folder.glob("centerface*.onnx"), default=file)
    if file.parent == _downloads() and (download or not given):
        _download(str(options.centerface_url), CENTERFACE, CENTERFACE_SHA256, advice)
    if not file.is_file():
        raise InputError(f"{given} lacks the weights of CenterFace, which finds faces. {advice}")
    if hashlib.sha256(file.read_bytes()).hexdigest() != CENTERFACE_SHA256:
        raise InputError(f"{file} is damaged, or another version. Delete it. {advice}")
    return file


def read(source: Path) -> dict[str, bytes]:
    """Each of `FILES`, from a wheel, or from a folder that holds them or the wheel."""
    if not source.exists():
        raise InputError(f"{source}: no such file or folder. {ADVICE}")
    try:
        found = _in_folder(source) if source.is_dir() else _in_wheel(source)
    except (OSError, BadZipFile) as error:
        raise InputError(f"{source} can't be read as a wheel ({error}). {ADVICE}") from None
    for name, published in FILES.items():
        if name not in found:
            raise InputError(f"{source} has no {name}. {ADVICE}")
        if hashlib.sha256(found[name]).hexdigest() != published.sha256:
            raise InputError(f"{source}: {name} is damaged, or another version. {ADVICE}")
    return found


def _downloads() -> Path:
    import pooch

    return Path(pooch.os_cache("deixis"), "pose")


def _download(url: str, name: str, sha256: str, advice: str) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    if not (_downloads() / name).exists():
        say(f"Downloading {name}")
    try:
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_S)
        pooch.retrieve(url, sha256, name, _downloads(), downloader=downloader)
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
        raise InputError(
            f"{name} could not be downloaded from {url} ({cause}). {advice}"
        ) from error


def _in_folder(folder: Path) -> dict[str, bytes]:
    if wheels := sorted(folder.glob("mediapipe-*.whl")):
        return _in_wheel(wheels[0])
    return {file.name: file.read_bytes() for file in folder.rglob("*.tflite") if file.name in FILES}


def _in_wheel(wheel: Path) -> dict[str, bytes]:
    return _unpacked(wheel, wheel.stat().st_mtime_ns)


@lru_cache(1)
def _unpacked(wheel: Path, _written_ns: int) -> dict[str, bytes]:
    with ZipFile(wheel) as archive:
        members = {Path(member).name: member for member in archive.namelist()}
        return {name: archive.read(members[name]) for name in FILES if name in members}
