"""Checks and reads what `deixis predict` is given, before a model is loaded."""

import mimetypes
import shlex
from collections.abc import Collection
from pathlib import Path
from typing import Any

from deixis.kit.errors import InputError

NEEDS_BOTH = "A 3D point needs both --depth and --intrinsics."
VIDEO_SUFFIXES = (".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mts", ".webm")


def media_type(path: Path) -> str:
    """Such as `video` or `image`, by the file's name. Empty if that doesn't tell."""
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return "video"
    return (mimetypes.guess_type(path.name)[0] or "").partition("/")[0]


def refuse_video(path: Path, wanted: str) -> None:
    if media_type(path) == "video" and path.is_file():
        command = f"deixis predict --video {shlex.quote(str(path))}"
        raise InputError(f"{path} is a video, not {wanted}. Run `{command}`.")


def check_model(path: Path) -> None:
    """Any stray word of the command becomes MODEL."""
    from deixis.inference.hub import is_hub_name

    refuse_video(path, "a trained model's folder")
    if path.is_file():
        raise InputError(
            f"{path} is a file, but MODEL is a trained model's folder. "
            "Give a picture as `--image FILE`."
        )
    if not path.exists() and not is_hub_name(path):
        raise InputError(
            f"{path}: no such model's folder. A run's results.json names the folder of each "
            "model. If this is a word of --text, put the text in quotes."
        )


def check_output(
    option: str, path: Path, suffixes: Collection[str], others: dict[str, Path | None]
) -> None:
    """`others` are the command's other files, by option, which this one must not replace."""
    if path.suffix.lower() not in suffixes or path.is_dir():
        kinds = " or ".join(suffix for suffix in suffixes if suffix != ".jpeg")
        raise InputError(f"{option} {path}: expected the name of a {kinds} file.")
    for name, other in others.items():
        if other is not None and _is_same_file(path, other):
            raise InputError(f"{option} {path} would overwrite the {name}. Choose another name.")


def read_depth(
    path: Path, intrinsics: str | None, unit_mm: float | None, size_px: tuple[int, int]
) -> dict[str, Any]:
    """The `depth` and the `camera` for `predict`."""
    from deixis.geometry import intrinsics_beside, read_rgbd

    given = intrinsics or intrinsics_beside(path.parent, "--intrinsics")
    if given is None:
        raise InputError(NEEDS_BOTH)
    depth, camera = read_rgbd(path, given, size_px, unit_mm, ("--intrinsics", "--depth-unit-mm"))
    return {"depth": depth, "camera": camera}


def read_stream(given: str) -> tuple[str, Any]:
    from deixis.samples.streams import read_step

    name, _, value = (part.strip() for part in given.partition("="))
    if not value:
        raise InputError(f'--stream: expected NAME=VALUE, not "{given}".')
    try:
        return name, read_step(value, Path())
    except InputError as error:
        raise InputError(f"--stream {name}: {error}.") from None


def numbers_of(option: str, text: str | None, count: int) -> list[float] | None:
    if text is None:
        return None
    try:
        numbers = [float(number) for number in text.strip("()[] ").split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise InputError(f'{option}: expected {count} numbers with commas between, not "{text}".')
    return numbers


def _is_same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()
