"""A recording as CSV files: Pupil Cloud's "Timeseries Data", Neon Player's or pl-rec-export's."""

import csv
import math
import re
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from deixis import InputError
from deixis.kit import SEPARATORS
from deixis_pupil.glasses import SCENE
from deixis_pupil.recordings.recording import Numbers, PupilRecording, Times
from deixis_pupil.recordings.videos import Video, add_video, grey_frames

CLOUD_FILLER_NS, PLAYER_FILLER_NS = 50_000_000, 33_333_333
FLOAT_NS = 256
"""How far apart two floats are, as times in nanoseconds."""
PLAYER_GAZE = "gaze_positions.csv"
TRUTHS = {"": math.nan, "true": 1.0, "false": 0.0}
IMU_COLUMNS = [f"{sensor} {axis}" for sensor in ("gyro", "acceleration") for axis in "xyz"]
SPAN_COLUMNS = ["start timestamp", "end timestamp"]


def is_timeseries(folder: Path) -> bool:
    if any((folder / name).is_file() for name in ("world_timestamps.csv", PLAYER_GAZE)):
        return True
    if not (folder / "gaze.csv").is_file():
        return False
    # Anywhere near the top, so that an edited file is told what is wrong with its header.
    with (folder / "gaze.csv").open("rb") as file:
        top = file.read(1 << 12).lower()
    return b"timestamp" in top and b"gaze x" in top


def read_timeseries(recording: PupilRecording) -> None:
    _refuse_pupil_player(recording.folder)
    if not recording.id and "recording id" in _header(recording.folder / "gaze.csv")[1]:
        recording.id = next(
            (id for _, (id,) in _rows(recording, "gaze.csv", ["recording id"])), None
        )
    _add_scene(recording)

    gaze_ns, gaze = _table(recording, "gaze.csv", ["timestamp"], ["gaze x", "gaze y", "worn"])
    eyes = "3d_eye_states.csv"
    sizes = ["pupil diameter left", "pupil diameter right"]
    if "pupil diameter" in _header(recording.folder / eyes)[1]:  # one for both, before 2024
        sizes = ["pupil diameter"] * 2
    eyes_ns, sizes_mm = _table(recording, eyes, ["timestamp"], sizes)
    recording.add_gaze(gaze_ns[0], gaze, eyes_ns[0], sizes_mm)

    imu_ns, imu = _table(recording, "imu.csv", ["timestamp"], IMU_COLUMNS)
    recording.add_imu(imu_ns[0], imu)

    events = list(_rows(recording, "events.csv", ["timestamp", "name"]))
    events_ns = np.array([_time_ns(time, where) for where, (time, _) in events], np.int64)
    recording.add_events(events_ns, [name for _, (_, name) in events])

    spans_ns, at_px = _table(recording, "fixations.csv", SPAN_COLUMNS, ["fixation x", "fixation y"])
    recording.add_spans("fixations", *spans_ns, x_px=at_px[:, 0], y_px=at_px[:, 1])
    recording.add_spans("blinks", *_table(recording, "blinks.csv", SPAN_COLUMNS)[0])


def _refuse_pupil_player(folder: Path) -> None:
    """Its times count from an arbitrary moment, in seconds. Early Neon Players wrote the same."""
    columns = _header(folder / PLAYER_GAZE)[1] + _header(folder / "world_timestamps.csv")[1]
    if "gaze x" in columns:
        tool, advice = "an early Neon Player", "Import the recording's own folder."
    elif {"gaze_timestamp", "# timestamps"} & {*columns}:
        tool = "Pupil Player, the software of the Pupil Core"
        advice = f"For its video alone, import {folder / 'world.mp4'}."
    else:
        return
    raise InputError(f"{folder} was exported by {tool}, and that format isn't read. {advice}")


def _add_scene(recording: PupilRecording) -> None:
    videos = sorted(recording.folder.glob("[!.]*.mp4"))
    videos = [v for v in videos if re.fullmatch(r"\w{8}_[\d.]+-[\d.]+", v.stem)] or videos
    if by_player := (rendered := recording.folder / "world.mp4") in videos:
        videos = [rendered]
        recording.lacks.append(
            "Neon Player draws its overlays, such as the gaze circle, into world.mp4, where a "
            "model would see them. For clean frames, import the recording's own folder."
        )
    if len(videos) > 1:
        names = ", ".join(video.name for video in videos)
        raise InputError(f"{recording.folder} has several videos ({names}). Keep only the scene's.")
    if not videos:
        recording.lacks.append(
            'There is no MP4: download "Timeseries Data + Scene Video" for one, or import the '
            "recording's own folder."
        )
        return
    (times_ns,), _ = _table(recording, "world_timestamps.csv", ["timestamp"])
    if not len(times_ns):
        recording.lacks.append(f"{videos[0].name} has no times: world_timestamps.csv lists none.")
    camera, calibration = recording.json("scene_camera.json"), None
    if "camera_matrix" in camera:
        distortion = camera.get("distortion_coefficients", camera.get("dist_coefs", ()))
        calibration = camera["camera_matrix"], distortion
    if by_player:  # its grey frames come at the camera's own rate, so they must be looked at
        fillers = grey_frames(rendered, _evenly_spaced(times_ns, PLAYER_FILLER_NS, 2 * FLOAT_NS))
    else:
        fillers = _evenly_spaced(times_ns, CLOUD_FILLER_NS, 2)
    add_video(recording, SCENE, [Video(videos[0], times_ns, fillers)], calibration)


def _evenly_spaced(times_ns: Times, step_ns: int, within_ns: int) -> list[int]:
    """The grey frames that fill in where the camera gave none come in runs at an exact rate."""
    exact = np.abs(np.diff(times_ns) - step_ns) <= within_ns
    runs = np.flatnonzero(exact[:-1] & exact[1:])
    return [int(index) for index in np.unique([runs, runs + 1, runs + 2])]


def _header(path: Path) -> tuple[str, list[str]]:
    """The separator, and the columns without their units, whose spelling varies."""
    if not path.is_file():
        return ",", []
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        line = file.readline(1 << 16)
    separator = max(SEPARATORS, key=line.count)
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return separator, [cell.split("[")[0].strip().lower() for cell in cells]


def _rows(
    recording: PupilRecording, name: str, columns: list[str]
) -> Iterator[tuple[str, list[str]]]:
    """Streams the cells of these columns, with `file:line`: an hour of gaze is 720,000 rows."""
    path = recording.folder / name
    separator, header = _header(path)
    if not header or header == ["blink id"]:  # all that pl-rec-export writes if nobody blinked
        return
    if missing := [column for column in columns if column not in header]:
        raise InputError(
            f"{path}:1: no column named {', '.join(missing)}. It has: {', '.join(header)[:300]}. "
            "Import the files as they were exported."
        )
    places = [header.index(column) for column in columns]
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if number == 1 or not line.strip(f"{separator} \n\0"):
                continue
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            whole = len(cells) == len(header)
            if not line.endswith("\n") and not (whole and _ends_whole(header[-1], cells[-1])):
                recording.lacks.append(f"{name} is cut off at line {number}.")
            elif len(cells) < len(header) or "".join(cells[len(header) :]).strip():
                raise InputError(f"{path}:{number}: {len(cells)} cells for {len(header)} columns.")
            else:
                yield f"{path}:{number}", [cells[place].strip() for place in places]


def _ends_whole(column: str, cell: str) -> bool:
    return column != "timestamp" or len(cell) == 19


def _time_ns(cell: str, where: str) -> int:
    if re.fullmatch(r"[1-8][0-9]{18}", cell):
        return int(cell)
    # As Python writes a float, with all its digits. A spreadsheet writes a capital E.
    if re.fullmatch(r"[1-8](\.[0-9]+)?e\+18|[1-8][0-9]{18}\.0", cell):
        return int(float(cell))
    raise InputError(
        f'{where}: "{cell[:40]}" is not a time in nanoseconds. A spreadsheet rounds these when '
        "it saves: import the files as they were exported."
    )


def _number(cell: str) -> float:
    return TRUTHS[word] if (word := cell.lower()) in TRUTHS else float(cell)


def _table(
    recording: PupilRecording, name: str, times: list[str], numbers: Sequence[str] = ()
) -> tuple[Times, Numbers]:
    """(time columns, rows) and (rows, number columns). An empty number is NaN."""
    times_ns, values = array("q"), array("d")
    for where, cells in _rows(recording, name, [*times, *numbers]):
        times_ns.extend(_time_ns(cell, where) for cell in cells[: len(times)])
        try:
            values.extend(map(_number, cells[len(times) :]))
        except ValueError as error:
            raise InputError(f"{where}: {error}. Import the files as they were exported.") from None
    by_column = np.array(times_ns, np.int64).reshape(-1, len(times)).T
    if 2 * len(np.unique(by_column[0])) < len(by_column[0]):
        raise InputError(
            f"{recording.folder / name}: most of its times are the same, so they have been "
            "rounded. Import the files as they were exported."
        )
    return by_column, np.reshape(values, (by_column.shape[1], len(numbers)))
