"""A recording as the phone stores it: `<stream> ps<N>.raw` or `.mp4`, each with a `.time`.

Parts are paired with their times one by one. `NeonRecording` joins all the parts first, so one
short file would shift every sample after it.
"""

import glob
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import ArrayLike
from pupil_labs.neon_recording.calib import Calibration
from pupil_labs.neon_recording.neon_recording import NeonRecording
from pupil_labs.neon_recording.timeseries.array_record import Array
from pupil_labs.neon_recording.timeseries.imu.imu_timeseries import parse_neon_imu_raw_packets

from deixis import InputError
from deixis_pupil.glasses import EYES, INVISIBLE, NEON, SCENE
from deixis_pupil.recordings.recording import Numbers, PupilRecording, Times
from deixis_pupil.recordings.videos import Video, add_video

# Importing Pupil's library turns on all of FFmpeg's messages, for the whole process.
av.logging.set_level(None)

IMU_FIELDS = ["gyro_x", "gyro_y", "gyro_z", "accel_x", "accel_y", "accel_z"]
PUPIL_FIELDS = ["pupil_diameter_left_mm", "pupil_diameter_right_mm"]

# The layouts of files that come without a `.dtype`.
GAZE_ROW = np.dtype([("x", "<f4"), ("y", "<f4")])
INVISIBLE_IMU_ROW = np.dtype([(name, "<f4") for name in IMU_FIELDS])
NEON_IMU_ROW = np.dtype([("time", "<i8"), *INVISIBLE_IMU_ROW.descr, ("quaternion", "<f4", 4)])
EYE_STATE_ROW = np.dtype(
    [field for name in PUPIL_FIELDS for field in ((name, "<f4"), (f"{name}_pose", "<f4", 6))]
)
INVISIBLE_CALIBRATION = np.dtype(
    [("serial", "S5"), ("matrix", "<f8", 9), ("distortion", "<f8", 8), ("rotation", "<f8", 9)]
)


def read_native(recording: PupilRecording) -> None:
    folder = recording.folder
    looks_neon = any(folder.glob("Neon *")) or any(folder.glob("*.dtype"))
    neon = recording.details.setdefault("model", NEON if looks_neon else INVISIBLE) == NEON

    scene = _videos(recording, "Neon Scene Camera v1" if neon else "PI world v1")
    add_video(recording, SCENE, scene, _calibration(recording, neon))
    _add_gaze(recording)
    if _parts(folder, "imu"):
        recording.add_imu(*_table(recording, "imu", IMU_FIELDS, NEON_IMU_ROW))
    elif neon:
        recording.add_imu(*_paired(recording, _parts(folder, "extimu"), _protobuf_imu, 6))
    else:
        recording.add_imu(*_table(recording, "extimu", IMU_FIELDS, INVISIBLE_IMU_ROW))
    _add_events(recording)
    if neon:
        _add_eye_movements(recording)


def read_eye_videos(recording: PupilRecording) -> None:
    cameras = {
        "eyes": "Neon Sensor Module v1",
        "left-eye": "PI left v1",
        "right-eye": "PI right v1",
    }
    for name, camera in cameras.items():
        add_video(recording, replace(EYES, name=name), _videos(recording, camera))


def _parts(folder: Path, name: str) -> list[Path]:
    """Each part's `.time` file, whether or not it exists, in the order recorded."""
    found = (
        re.search(r" ps(\d+)\.", path.name) for path in folder.glob(f"{glob.escape(name)} ps*")
    )
    return [folder / f"{name} ps{n}.time" for n in sorted({int(each[1]) for each in found if each})]


def _times(path: Path) -> Times:
    return np.fromfile(path, "<i8")


def _missing(recording: PupilRecording, *paths: Path) -> bool:
    lacks = [f"{path.name} is missing." for path in paths if not path.is_file()]
    recording.lacks += lacks
    return bool(lacks)


def _paired(
    recording: PupilRecording, parts: list[Path], load: Callable[[Path], Numbers], columns: int
) -> tuple[Times, Numbers]:
    times_ns, values = [np.empty(0, np.int64)], [np.empty((0, columns))]
    for part in parts:
        raw = part.with_suffix(".raw")
        if _missing(recording, part, raw):
            continue
        part_ns, rows = _times(part), load(raw)
        if len(rows) != len(part_ns):
            recording.lacks.append(f"{raw.name} has {len(rows)} samples for {len(part_ns)} times.")
        times_ns.append(part_ns[: len(rows)])
        values.append(rows[: len(part_ns)])
    return np.concatenate(times_ns), np.concatenate(values)


def _columns(raw: Path, fields: list[str], row: np.dtype[np.void]) -> Numbers:
    try:
        return np.asarray(structured_to_unstructured(Array.load_array(raw, row)[fields], float))
    except (ValueError, SyntaxError, TypeError, LookupError):
        layout = raw.with_name(raw.stem.split(" ps")[0] + ".dtype")
        raise InputError(f"{layout} is damaged. Copy the recording again.") from None


def _table(
    recording: PupilRecording, name: str, fields: list[str], row: np.dtype[np.void]
) -> tuple[Times, Numbers]:
    parts = _parts(recording.folder, name)
    return _paired(recording, parts, lambda raw: _columns(raw, fields, row), len(fields))


def _add_gaze(recording: PupilRecording) -> None:
    def with_worn(raw: Path) -> Numbers:
        points_px = _columns(raw, ["x", "y"], GAZE_ROW)
        worn = np.ones(len(points_px))
        if (path := raw.with_name(raw.name.replace("gaze", "worn"))).is_file():
            known = np.fromfile(path, np.uint8)[: len(worn)]
            worn[: len(known)] = known
        return np.column_stack([points_px, worn])

    # Pupil Cloud adds gaze at the full rate, which replaces the phone's unless it was cut off.
    dense = recording.folder / "gaze_200hz.time"
    versions = [[dense]] if dense.exists() else []
    versions.append(_parts(recording.folder, "gaze"))
    read = (_paired(recording, parts, with_worn, 3) for parts in versions)
    gaze = max(read, key=lambda pair: len(pair[0]))
    recording.add_gaze(*gaze, *_table(recording, "eye_state", PUPIL_FIELDS, EYE_STATE_ROW))


def _protobuf_imu(raw: Path) -> Numbers:
    rows = []
    with suppress(DecodeError, ValueError):  # the last packet may be cut off
        for packet in parse_neon_imu_raw_packets(raw.read_bytes()):  # type: ignore[no-untyped-call]
            gyro, accel = packet.gyroData, packet.accelData
            rows.append((gyro.x, gyro.y, gyro.z, accel.x, accel.y, accel.z))
    return np.reshape(rows, (-1, 6))


def _add_events(recording: PupilRecording) -> None:
    text, times = recording.folder / "event.txt", recording.folder / "event.time"
    if not _missing(recording, text, times):
        names = [line.decode(errors="replace") for line in text.read_bytes().splitlines()]
        times_ns = _times(times)
        if len(names) != len(times_ns):
            recording.lacks.append(f"event.txt has {len(names)} events for {len(times_ns)} times.")
        recording.add_events(times_ns[: len(names)], names)


def _add_eye_movements(recording: PupilRecording) -> None:
    """Only newer apps detect them."""
    neon = NeonRecording(recording.folder)
    for name in ("fixations", "blinks"):
        try:
            spans = getattr(neon, name)
        except NeonRecording.SensorError:
            if _parts(recording.folder, name):
                recording.lacks.append(f"The {name} can't be read.")
            continue
        if len(spans):
            where = np.asarray(spans.mean_gaze_point).T if name == "fixations" else ()
            values = dict(zip(("x_px", "y_px"), where, strict=False))
            starts_ns, ends_ns = np.asarray(spans.start_time), np.asarray(spans.stop_time)
            recording.add_spans(name, starts_ns, ends_ns, **values)


def _videos(recording: PupilRecording, camera: str) -> list[Video]:
    videos = []
    for part in _parts(recording.folder, camera):
        path = part.with_suffix(".mjpeg" if part.with_suffix(".mjpeg").exists() else ".mp4")
        if not _missing(recording, path, part):
            videos.append(Video(path, _times(part)))
    return videos


def _calibration(recording: PupilRecording, neon: bool) -> tuple[ArrayLike, ArrayLike] | None:
    if not (path := recording.folder / "calibration.bin").is_file():
        return None
    stored = np.fromfile(path, Calibration.dtype if neon else INVISIBLE_CALIBRATION, 1)
    if neon:
        return stored["scene_camera_matrix"], stored["scene_distortion_coefficients"]
    return stored["matrix"], stored["distortion"]
