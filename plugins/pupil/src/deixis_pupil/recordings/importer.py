"""Finds the recordings in a folder or ZIP file, and hands them to the session."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile, is_zipfile

from deixis import InputError
from deixis.contracts.importer import Imported, Importer, Lack
from deixis.contracts.sensor import Device
from deixis.kit import UNFINISHED, track
from deixis.sessions import Session
from deixis_pupil import ImporterOptions
from deixis_pupil.glasses import EYES, GAZE, RECORDING_IDS, SCENE
from deixis_pupil.recordings.joining import device_of, pupil_devices, recording_ids
from deixis_pupil.recordings.recording import PupilRecording
from deixis_pupil.recordings.timeseries import PLAYER_GAZE, is_timeseries, read_timeseries

EXPORT_FILES = ("sections.csv", "enrichment_info.txt")
PLAYER_FILE = "info.player.json"
NOTES = ("", ".txt", ".md", ".ini", ".db")


class PupilImporter(Importer):
    accepts = "a Pupil Invisible or Neon folder or ZIP, from the phone, Pupil Cloud or Neon Player"

    def __init__(self, options: ImporterOptions) -> None:
        self.options = options

    def recognises(self, path: Path) -> bool:
        if path.is_dir():
            marked = any((path / name).is_file() for name in (*EXPORT_FILES, PLAYER_FILE))
            return marked or _is_recording(path) or _only_wraps_recordings(path)
        if path.suffix.lower() != ".zip" or not is_zipfile(path):
            return False
        with _archive(path) as archive:
            return any(
                n.endswith(("gaze.csv", PLAYER_GAZE, " ps1.time")) for n in archive.namelist()
            )

    def read(self, path: Path, session: Session) -> Iterator[Imported]:
        if (path / PLAYER_FILE).is_file():
            raise InputError(
                f"{path} is in Pupil Player's format (it has {PLAYER_FILE}): either from a Pupil "
                "Core, whose gaze isn't read, or rewritten when Player opened it. Export an "
                "Invisible's or Neon's recording from the phone or from Pupil Cloud again. For "
                f"the scene video alone, import {path / 'world.mp4'}."
            )
        with _unpacked(path, session) as root:
            for recording in _belonging(root, path, session):
                yield self._imported(recording, path, session)

    def _imported(self, recording: PupilRecording, source: Path, session: Session) -> Imported:
        # Pupil's library takes seconds to import, and every `deixis import` builds this class.
        from deixis_pupil.recordings.native import read_eye_videos, read_native

        (read_native if _is_native(recording.folder) else read_timeseries)(recording)
        if not recording.tracks:
            raise InputError(f"{source} holds nothing that can be read.", *recording.lacks)
        device = device_of(recording, session)
        if self.options.eye_video or f"{device}.{EYES.name}" in session.streams:
            read_eye_videos(recording)
        tracks, lacks = recording.tracks, recording.lacks
        for info, what in ((SCENE, "scene video"), (GAZE, "gaze")):
            if not any(each.info.name == info.name for each in tracks):
                lacks.append(f"The recording has no {what}.")
        ids = [recording.id] if recording.id else []
        if device:
            ids = list(dict.fromkeys(recording_ids(session, device) + ids))
        found = Device([each.info for each in tracks], recording.details | {RECORDING_IDS: ids})
        contents = chain(map(Lack, dict.fromkeys(lacks)), *(each.contents for each in tracks))
        return Imported(device or "ego", found, contents, joins=device is not None)


def _is_native(folder: Path) -> bool:
    return any(folder.glob("[!.]* ps*.time")) or any(folder.glob("[!.]* ps*.raw"))


def _is_recording(folder: Path) -> bool:
    return _is_native(folder) or is_timeseries(folder)


def _only_wraps_recordings(folder: Path) -> bool:
    """As an unpacked download does. With other data in it, it would be imported in part."""
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
    data = [entry for entry in entries if entry.is_dir() or entry.suffix.lower() not in NOTES]
    return bool(data) and all(entry.is_dir() and _is_recording(entry) for entry in data)


def _belonging(root: Path, source: Path, session: Session) -> list[PupilRecording]:
    """An export may hold a whole project, of which only the session's own recordings are wanted."""
    folders = [root] if _is_recording(root) else filter(_is_recording, sorted(root.rglob("*/")))
    recordings = [PupilRecording(folder) for folder in folders]
    ids = {id for device in pupil_devices(session) for id in recording_ids(session, device)}
    if own := [recording for recording in recordings if recording.id in ids]:
        return own
    if not recordings:
        found = ", ".join(sorted(path.name for path in root.iterdir()))[:300]
        raise InputError(f"{source} holds no Pupil recording, only: {found}.")
    if len(recordings) > 1:
        names = ", ".join(recording.folder.name for recording in recordings)[:600]
        raise InputError(
            f"{source} holds {len(recordings)} recordings ({names}). Give the folder of the one "
            "that belongs to this session."
        )
    return recordings


@contextmanager
def _archive(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path} can't be unpacked ({error}). Download it again.") from None


@contextmanager
def _unpacked(path: Path, session: Session) -> Iterator[Path]:
    if path.is_dir():
        yield path
        return
    # In the session, so that a withdrawal deletes it if the import is killed.
    with TemporaryDirectory(prefix=UNFINISHED, dir=session.path) as scratch:
        root = Path(scratch, path.name)
        with _archive(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > shutil.disk_usage(scratch).free:
                raise InputError(f"{path} unpacks to {size / 1e9:.1f} GB. Free that much space.")
            for member in track(archive.infolist(), "Unpacking"):
                archive.extract(member, root)
        yield root
