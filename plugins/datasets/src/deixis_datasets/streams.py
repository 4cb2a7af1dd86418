"""`data.streams`: windows of a session's streams, or a table's further cells and files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deixis import InputError
from deixis.cues import StreamWindow
from deixis.kit import Cache, Row, digest, read_json, suggest, write_json
from deixis.plugins import module_digest
from deixis.samples.streams import Series, read_step
from deixis.spec import Window
from deixis.study import FrameBox, PreparedSession, Study

FACTS = "streams.json"
KEPT_IN_MEMORY = 1024
"""Numbers in one array. A larger one is read from the cache whenever it is needed."""


def check_streams(study: Study, sessions: Iterable[str], names: Iterable[str]) -> None:
    """Refuses a stream that any of the sessions lacks, or has on no synchronised clock."""
    lacking: dict[str, list[str]] = {name: [] for name in names}
    known: set[str] = set()
    for session in sessions if lacking else ():
        tracks = study.timeline(session).tracks
        known |= tracks.keys()
        for name in lacking:
            lacking[name] += [] if tracks.get(name) else [session]
    if problems := [
        f'data.streams: "{name}" is missing, empty or not synchronised in {", ".join(where)}. '
        "Import it there, or reject those sessions' interactions in `deixis review`."
        if name in known
        else f'data.streams: no session has a stream "{name}". {suggest(name, known)}'
        for name, where in lacking.items()
        if where
    ]:
        raise InputError(*problems)


def session_streams(
    study: Study,
    cache: Cache,
    session: PreparedSession,
    boxes: Sequence[FrameBox],
    windows: Mapping[str, Window],
) -> list[dict[str, Series]]:
    """For each box's frame. The session isn't opened if they are in the cache."""
    frames = [(box.view, box.index) for box in boxes]
    found: list[dict[str, Series]] = [{} for _ in frames]
    code = windows and module_digest(__name__)
    for name, options in windows.items():

        def make(folder: Path, name: str = name, options: Window = options) -> None:
            timeline = study.timeline(session.id)
            track = timeline[name]
            window = StreamWindow(name, track.stream.kind, track.stream.rate_hz, options)
            times_ns = track.times_ns[track.order]

            def read(places: list[int]) -> Iterable[Any]:
                return (item.data for item in track.stream.items(track.order[places]))

            rows = []
            for view, index in frames:
                arrays = window.arrays(times_ns, int(timeline[view].times_ns[index]), read)
                row = {key: _saved(Series.of(each), folder) for key, each in arrays.items()}
                rows.append({key: (each.digest, each.shape) for key, each in row.items()})
            write_json(folder / FACTS, {"window": window.to_json(), "rows": rows})

        key = digest(session.entry.name, frames, name, options.model_dump(mode="json"), code)
        folder = cache.entry("streams", key, make, session.participant)
        facts = read_json(folder / FACTS)
        for streams, row in zip(found, facts["rows"], strict=True):
            for array, (content, shape) in row.items():
                file = folder / f"{content}.npy"
                source = file if np.prod(shape) > KEPT_IN_MEMORY else np.load(file)
                streams[array] = Series(content, tuple(shape), source, facts["window"])
    return found


def row_streams(
    row: Row, columns: Iterable[str], folder: Path, cache: Cache, participant: str | None
) -> dict[str, Series]:
    """A cell is one step, and an empty one is no reading."""
    streams = {}
    for name in filter(row.text, columns):
        is_number = re.fullmatch(r"[-+−]?\d+,\d+", text := row.text(name))  # a decimal comma
        try:
            series = Series.of([row.number(name) if is_number else read_step(text, folder)])
        except InputError as error:
            raise ValueError(f"{name}: {error}") from None
        if np.prod(series.shape) > KEPT_IN_MEMORY:
            entry = cache.entry("streams", series.digest, partial(_saved, series), participant)
            series = replace(series, source=entry / f"{series.digest}.npy")
        streams[name] = series
    return streams


def _saved(series: Series, folder: Path) -> Series:
    np.save(folder / f"{series.digest}.npy", series.load())
    return series
