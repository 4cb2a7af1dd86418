"""A recording as either format's reader fills it in."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis.sessions import Gaze, Item, StreamInfo, VideoFile
from deixis_pupil.glasses import CLOCK, GAZE, IMU, INVISIBLE, NEON, imu_sample

Times = NDArray[np.int64]
Numbers = NDArray[Any]

KEPT_FACTS = ("app_version", "data_format_version", "gaze_offset", "start_time", "duration")
"""Of `info.json`. The rest may name the wearer."""
SAME_SAMPLE_NS = 5_000_000


@dataclass(frozen=True)
class TimeSeries:
    info: StreamInfo
    first_ns: int
    last_ns: int
    contents: Iterable[Item | VideoFile]


class PupilRecording:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tracks: list[TimeSeries] = []
        self.lacks: list[str] = []
        info = self.json("info.json")
        self.id: str | None = info.get("recording_id")
        self.details = {key: info[key] for key in KEPT_FACTS if key in info}
        for model, key in ((INVISIBLE, "glasses_serial_number"), (NEON, "module_serial_number")):
            if info.get(key):
                self.details |= {"model": model, "serial": info[key]}

    def json(self, name: str) -> dict[str, Any]:
        """Empty if the file is missing or damaged. The app can leave junk after the object."""
        if not (path := self.folder / name).is_file():
            return {}
        try:
            text = path.read_text("utf-8-sig", "replace").lstrip()
            return dict(json.JSONDecoder().raw_decode(text)[0])
        except (ValueError, TypeError):
            self.lacks.append(f"{name} is damaged, and was left out.")
            return {}

    def add(self, info: StreamInfo, times_ns: Times, contents: Iterable[Item | VideoFile]) -> None:
        if len(times_ns):
            self.tracks.append(TimeSeries(info, int(times_ns.min()), int(times_ns.max()), contents))

    def add_items(self, info: StreamInfo, times_ns: Times, data: Iterable[Any]) -> None:
        items = (Item(info.name, int(at), each) for at, each in zip(times_ns, data, strict=True))
        self.add(info, times_ns, items)

    def add_gaze(
        self, times_ns: Times, x_y_worn: Numbers, pupil_times_ns: Times, pupils_mm: Numbers
    ) -> None:
        """Pupil sizes, left and right, are matched to gaze by time."""
        sizes_mm = np.full((len(times_ns), 2), np.nan)
        if len(pupil_times_ns):
            rows = _nearest(pupil_times_ns, times_ns)
            close = np.abs(pupil_times_ns[rows] - times_ns) <= SAME_SAMPLE_NS
            sizes_mm[close] = pupils_mm[rows[close]]
        samples = _lists(np.hstack([x_y_worn, sizes_mm]))
        self.add_items(GAZE, times_ns, (Gaze(x, y, worn != 0, *mm) for x, y, worn, *mm in samples))

    def add_imu(self, times_ns: Times, gyro_accel: Numbers) -> None:
        info = IMU if self.details.get("model") == NEON else replace(IMU, rate_hz=200)
        self.add_items(info, times_ns, (imu_sample(row[:3], row[3:]) for row in _lists(gyro_accel)))

    def add_events(self, times_ns: Times, names: list[str]) -> None:
        order = np.argsort(times_ns, kind="stable")
        info = StreamInfo("events", "events", CLOCK, required=False)
        self.add_items(info, times_ns[order], [names[index] for index in order])

    def add_spans(self, name: str, starts_ns: Times, ends_ns: Times, **values: Numbers) -> None:
        """Fixations or blinks, each at the time of its start."""
        columns = {"duration_ns": ends_ns - starts_ns, **values}
        data = ({k: v[row].item() for k, v in columns.items()} for row in range(len(starts_ns)))
        self.add_items(StreamInfo(name, name, CLOCK, required=False), starts_ns, data)


def _nearest(among_ns: Times, times_ns: Times) -> NDArray[np.intp]:
    """For each of `times_ns`, an index into `among_ns`, which may be in any order."""
    order = np.argsort(among_ns)
    sorted_ns = among_ns[order]
    return order[np.searchsorted(sorted_ns[:-1] + np.diff(sorted_ns) // 2, times_ns)]


def _lists(rows: Numbers) -> Iterator[list[float]]:
    return (row.tolist() for row in rows)
