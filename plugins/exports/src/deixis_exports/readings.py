"""An interaction's skeleton, tracked joints, inertial, gaze and other readings as JSON."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from deixis.contracts.exporter import Excerpt
from deixis.geometry import Layout
from deixis.kit import as_name


def readings(excerpt: Excerpt) -> dict[str, dict[str, list[dict[str, Any]]]]:
    """By file name, then by view: rows with `time_ns` since the interaction's start."""
    files: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for cut in excerpt.readings:
        is_other = cut.kind == "skeleton" and cut.layout != Layout.of({})
        layout = {"joints": cut.layout.joints} if is_other else {}  # joints.json has the Kinect's
        for time_ns, data in cut:
            for name, fields in _fields(cut.kind, data):
                row = {"time_ns": time_ns - excerpt.start_ns} | _plain(fields) | layout
                files[f"{name}.json"][cut.view].append(row)
    for frames in excerpt.frames:
        for time_ns, people in zip(frames.times_ns, frames.people(), strict=True):
            if people is not None:
                found = [{"joints_px": p.joints_px, "pointing": p.pointing} for p in people]
                row = {"time_ns": time_ns - excerpt.start_ns, "people": _plain(found)}
                files["people.json"][frames.view].append(row)
    return files


def _fields(kind: str, data: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    match kind:
        case "imu":
            yield "accelerometer", {"accel_m_s2": data.accel_m_s2}
            yield "gyroscope", {"gyro_rad_s": data.gyro_rad_s}
        case "skeleton":
            yield kind, {"bodies": [body._asdict() for body in data]}
        case "gaze":
            yield kind, data._asdict()
        case "events":
            yield kind, {"name": data}
        case _:
            yield f"other-{as_name(kind)}", {"data": data}


def _plain(value: Any) -> Any:
    """JSON has neither arrays nor NaN."""
    if isinstance(value, np.ndarray):
        is_float = value.dtype.kind == "f"
        rows = (value.astype(float).round(5) if is_float else value).tolist()
        return rows if is_float and np.isfinite(value).all() else _plain(rows)
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
