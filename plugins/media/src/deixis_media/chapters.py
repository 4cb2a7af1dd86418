"""Cameras cut a long take into several files. This finds the device that a file continues."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deixis import InputError, Session
from deixis.kit import as_name, say
from deixis.sessions import AudioStream, Stream
from deixis_media import MediaOptions

_GOPRO = re.compile(r"G([A-Z])(\d\d)(\d{4})|GO(P)R()(\d{4})", re.IGNORECASE)
"""GX010042 goes on in GX020042; on older models, GOPR0042 goes on in GP010042."""
_NUMBERED = re.compile(r"(.*?)(\d{3,})")
SEAM_NS = 100_000_000


def gopro_chapter(path: Path) -> tuple[str, int] | None:
    """The take that the file's name says it is of, and how many chapters come before it."""
    if not (match := _GOPRO.fullmatch(path.stem)):
        return None
    letter, number, take = (each.upper() for each in match.groups() if each is not None)
    return letter + take, int(number or 0) - (letter != "P")


def chapter_details(path: Path, offset_ns: int) -> dict[str, Any]:
    """What the next chapter finds this one by."""
    known = {"gopro": gopro_chapter(path), "bytes": path.stat().st_size, "offset_ns": offset_ns}
    return {
        "last_chapter": {key: list(v) if isinstance(v, tuple) else v for key, v in known.items()}
    }


def continued_device(
    path: Path, first_ns: int, session: Session, companions: Sequence[str], options: MediaOptions
) -> str | None:
    """`first_ns` is the time that the file itself gives to its beginning."""
    devices = {
        name: entry.details.get("last_chapter", {})
        for name, entry in session.devices.items()
        if entry.use == "media" and _main_stream(session, name) is not None
    }
    if options.name and as_name(options.name) in devices:
        devices = {as_name(options.name): devices[as_name(options.name)]}
    elif options.name:
        return None
    if options.chapters is not None:
        given = list(devices) if options.name else [n for n in companions if n in devices]
        return given[-1] if options.chapters and given else None
    if chapter := gopro_chapter(path):
        return _gopro_device(path, chapter, devices)
    for name, last in devices.items():  # a camcorder's times run on from one file to the next
        if last and abs(first_ns + last["offset_ns"] - end_ns(session, name)) < SEAM_NS:
            return name if end_ns(session, name) > 10 * SEAM_NS else None
    if match := _NUMBERED.fullmatch(path.stem):
        previous = as_name(f"{match[1]}{int(match[2]) - 1:0{len(match[2])}}")
        if previous in devices:
            say(
                f"If {path.name} continues {previous}, import both into a new session with "
                "--set media.chapters=true."
            )
    return None


def end_ns(session: Session, device: str) -> int:
    """When the device's video ends, or without any, its sound."""
    stream = _main_stream(session, device)
    assert stream is not None
    if isinstance(stream, AudioStream):
        return stream.end_ns
    pauses_ns = np.diff(stream.times_ns)
    return int(stream.times_ns[-1] + (np.median(pauses_ns) if len(pauses_ns) else 1))


def _gopro_device(path: Path, chapter: tuple[str, int], devices: dict[str, Any]) -> str | None:
    before = chapter[0], chapter[1] - 1
    found = [name for name, last in devices.items() if last.get("gopro") == list(before)]
    # Two cameras may number their takes alike, and then the folder tells them apart.
    if sizes := [f.stat().st_size for f in path.parent.iterdir() if gopro_chapter(f) == before]:
        found = [name for name in found if devices[name]["bytes"] in sizes]
    if len(found) > 1:
        raise InputError(
            f"{path}: does it continue {' or '.join(found)}? Say which, as in "
            f"`--set media.name={found[0]}`."
        )
    return found[0] if found else None


def _main_stream(session: Session, device: str) -> Stream | None:
    """None for a device that didn't come from media files."""
    frames = [*session.of_kind("video", device), *session.of_kind("depth", device)]
    if frames and frames[0].rows[0]["offset"] >= 0:
        return None
    return next(iter([*frames, *session.of_kind("audio", device)]), None)
