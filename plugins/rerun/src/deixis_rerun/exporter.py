"""A recording for each session, on one timeline that starts with its first released interaction.

It writes files only: no viewer is started, and nothing is sent anywhere.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import rerun as rr

from deixis import Options
from deixis.contracts.exporter import Exporter, Release, ReleasedSession
from deixis_rerun.entities import calibration, entries

TIMELINE = "session"
Readings = list[tuple[int, list[float]]]


class Rerun(Exporter):
    def __init__(self, options: Options) -> None:
        pass

    def export(self, release: Release, folder: Path) -> None:
        release.map(partial(_write_session, folder, release.simulated))


def _write_session(folder: Path, simulated: bool, session: ReleasedSession) -> None:
    excerpts = list(session.excerpts())
    origin_ns = excerpts[0].start_ns
    with rr.RecordingStream("deixis", recording_id=session.id) as recording:
        recording.save(folder / f"{session.id}.rrd")
        recording.set_log_time_enabled(False)
        recording.set_log_tick_enabled(False)
        recording.send_recording_name(session.id + " (simulated)" * simulated)

        def log(time_ns: int, path: Sequence[str], archetype: rr.AsComponents) -> None:
            recording.set_time(TIMELINE, duration=np.timedelta64(time_ns - origin_ns, "ns"))
            recording.log(list(path), archetype, strict=True)

        for cut in {cut.name: cut for each in excerpts for cut in each.frames}.values():
            for path, archetype in calibration(cut):
                recording.log(list(path), archetype, static=True, strict=True)
        for excerpt, following in zip(excerpts, [*excerpts[1:], None], strict=True):
            shown: set[tuple[str, ...]] = set()
            plots: dict[tuple[str, ...], Readings] = defaultdict(list)
            for time_ns, path, entry in entries(excerpt):
                if isinstance(entry, list):
                    plots[tuple(path)].append((time_ns - origin_ns, entry))
                    continue
                log(time_ns, path, entry)
                if not isinstance(entry, rr.TextLog | rr.AssetAudio):
                    shown.add(tuple(path))
            for entity, readings in plots.items():
                _plot(recording, entity, readings)
            # Else the last frame would stand through the pause, as if it had been recorded then.
            if following is None or following.start_ns > excerpt.end_ns:
                for entity in (*shown, *plots):
                    log(excerpt.end_ns, entity, rr.Clear())


def _plot(recording: rr.RecordingStream, path: Sequence[str], readings: Readings) -> None:
    times_ns, rows = zip(*readings, strict=True)
    times = rr.TimeColumn(TIMELINE, duration=np.array(times_ns, "timedelta64[ns]"))
    numbers = rr.Scalars.columns(scalars=np.concatenate(rows)).partition(list(map(len, rows)))
    recording.send_columns(rr.new_entity_path(list(path)), [times], numbers, strict=True)
