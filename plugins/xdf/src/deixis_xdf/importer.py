"""Turns an XDF file's streams into a session's."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis import InputError
from deixis.contracts.importer import Imported, Importer, Lack
from deixis.contracts.sensor import Device
from deixis.kit import as_name
from deixis.sessions import HOST, Item, Session, StreamInfo
from deixis_xdf import XdfOptions
from deixis_xdf.loading import XdfFile, load
from deixis_xdf.outlets import child, text

RECORDER = "recorder"
"""LabRecorder's clock, which every stream's offsets lead to."""
RESERVED_KINDS = (
    *("video", "depth", "infrared", "audio", "imu", "skeleton", "gaze", "events"),
    *("array", "probes", "labels", "fixations", "blinks"),
)
"""Their data has a set form and units, which an LSL stream of that type needn't have."""
AUDIO_BLOCK_S = 0.1
DATE_SLACK_S = 15
"""A file's date has whole seconds, and comes some seconds before its first clock offset."""

Times = NDArray[np.int64]


class XdfImporter(Importer):
    accepts = "Lab Streaming Layer files (.xdf, .xdfz, .xdf.gz)"

    def __init__(self, options: XdfOptions) -> None:
        self.options = options

    def recognises(self, path: Path) -> bool:
        return path.is_file() and path.name.lower().endswith((".xdf", ".xdfz", ".xdf.gz"))

    def read(self, path: Path, session: Session) -> Iterator[Imported]:
        streams, lacks, _ = file = load(path)
        if self.options.same_computer and (cause := _why_not_on_host_clock(file, session)):
            raise InputError(
                f"{path}: xdf.same_computer can't be used, because {cause}. Import it without "
                "that option: marks or sound that another device has too will synchronise it."
            )
        infos: dict[str, StreamInfo] = {}
        contents: list[Iterable[Item]] = []
        for stream in streams:
            title = as_name(text(stream["info"], "name"))
            names = chain([title], (f"{title}-{number}" for number in count(2)))
            name = next(name for name in names if name not in {*infos, RECORDER, HOST})
            if not len(stream["time_stamps"]):
                lacks.append(f"The stream {title} has no samples.")
                continue
            if not (np.abs(stream["time_stamps"]) < 9e9).all():
                lacks.append(f"The stream {title} has impossible times, and was left out.")
                continue
            clock = HOST if self.options.same_computer else RECORDER
            if not stream["clock_times"]:
                clock = name
                lacks.append(
                    f"The stream {name} has no clock offsets, so it is on a clock of its own."
                )
            infos[name], items = _converted(stream, name, clock)
            contents.append(items)
        if not infos:
            raise InputError(f"{path} holds no samples.", *lacks)
        yield Imported("lsl", Device(list(infos.values())), chain(map(Lack, lacks), *contents))


def _why_not_on_host_clock(file: XdfFile, session: Session) -> str | None:
    if sys.platform == "darwin":
        return "on macOS LSL's clock counts the time that the computer slept, and Deixis's doesn't"
    manifest = session.manifest
    measured_s = [
        time_s + offset_s
        for outlet in file.outlets
        for time_s, offset_s in zip(outlet["clock_times"], outlet["clock_values"], strict=True)
    ]
    if manifest.started_host_ns is None or manifest.started_unix_ns is None or not measured_s:
        return None
    start_s = manifest.started_host_ns / 1e9
    with suppress(ValueError):
        after_s = datetime.fromisoformat(file.date).timestamp() - manifest.started_unix_ns / 1e9
        if abs(apart_s := min(measured_s) - start_s - after_s) > DATE_SLACK_S:
            return f"its clock and the session's are {abs(apart_s):.0f} s apart"
    length_s = max((np.ptp(s.times_ns) / 1e9 for s in session.all_streams if len(s)), default=0)
    if not min(measured_s) - length_s - DATE_SLACK_S < start_s < max(measured_s) + DATE_SLACK_S:
        return "on that clock it doesn't overlap the session"
    return None


def _converted(
    stream: Mapping[str, Any], name: str, clock: str
) -> tuple[StreamInfo, Iterable[Item]]:
    header, values = stream["info"], stream["time_series"]
    times_ns = np.rint(stream["time_stamps"] * 1e9).astype(np.int64)
    rate_hz, content = float(text(header, "nominal_srate")) or None, text(header, "type")
    form, single = text(header, "channel_format"), int(text(header, "channel_count")) == 1
    kind = as_name(content).lower() if content else "samples"
    data: Iterable[Any]
    if single and (form == "string" or (kind in ("markers", "marker") and not rate_hz)):
        kind, data = "events", (_event_name(value) for (value,) in values)
    elif kind == "audio" and rate_hz and _is_sound(values):
        kind, (times_ns, data) = "audio", _audio_blocks(times_ns, values, rate_hz)
    else:
        kind = f"lsl-{kind}" if kind in RESERVED_KINDS else kind
        data = ({"values": row if form == "string" else row.tolist()} for row in values)
    channels = child(child(header, "desc"), "channels").get("channel", ())
    details = {
        "type": content,
        "channels": [{key: text(each, key) for key in ("label", "unit")} for each in channels],
    }
    items = (Item(name, int(at), each) for at, each in zip(times_ns, data, strict=True))
    return StreamInfo(name, kind, clock, rate_hz, required=False, details=details), items


def _event_name(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value.item()).removesuffix(".0")


def _is_sound(values: Any) -> bool:
    """Floats far outside ±1 are in some other unit, and would be clipped."""
    kind = np.asarray(values[0]).dtype.kind
    return kind == "i" or (kind == "f" and bool(np.abs(values).max() < 4))


def _audio_blocks(times_ns: Times, values: Any, rate_hz: float) -> tuple[Times, Iterator[Any]]:
    """A new block also begins wherever samples were lost."""
    full_scale = 1 if values.dtype.kind == "f" else -np.iinfo(values.dtype).min
    regular = np.arange(0, len(values), max(1, round(rate_hz * AUDIO_BLOCK_S)))
    starts = np.union1d(regular, np.flatnonzero(np.diff(times_ns) > AUDIO_BLOCK_S * 1e9 / 2) + 1)
    blocks = (
        np.clip(np.rint(values[start:end] * (32768 / full_scale)), -32768, 32767).astype(np.int16)
        for start, end in pairwise([*starts, len(values)])
    )
    return times_ns[starts], blocks
