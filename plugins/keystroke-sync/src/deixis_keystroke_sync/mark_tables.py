"""Reads a table of `time,name`, or the text that ELAN, BORIS or Audacity exported."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from deixis import InputError
from deixis.kit import Row, column_key, read_table
from deixis_keystroke_sync.annotations import Annotation

T = TypeVar("T")

TIME_COLUMNS = ("time", "time_s", "time (s)", "seconds")
NAME_COLUMNS = ("name", "event", "mark", "label", "behavior")
START_COLUMNS = ("start (s)", "start", "begin time - ss.msec", "begin time - hh:mm:ss.ms")
END_COLUMNS = ("stop (s)", "stop", "end (s)", "end", "end time - ss.msec", "end time - hh:mm:ss.ms")
MAX_S = 7 * 24 * 3600
_CLOCK_FACE = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
_DECIMAL = re.compile(r"\d+[.,]\d+")


def read_text(path: Path) -> list[Annotation]:
    try:
        rows = read_table(path, [TIME_COLUMNS, NAME_COLUMNS]).rows
    except InputError as error:
        try:
            rows = read_table(path, [START_COLUMNS, END_COLUMNS]).rows
        except InputError:
            with suppress(UnicodeDecodeError):
                if spans := _headerless(path):
                    return spans
            raise InputError(
                *error.problems,
                "Give a CSV with the header `time,name`, or a file from ELAN, Praat, BORIS or "
                "Audacity.",
            ) from None
        return _each(_one_observation(path, rows), _span_of)
    return list(_paired(_each(_one_observation(path, rows), _event_of)))


def _headerless(path: Path) -> list[Annotation]:
    """Audacity's labels, or ELAN's tab-delimited text; none if it is neither."""
    spans: list[Annotation] = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        cells = [cell.strip().strip('"') for cell in line.split("\t")]
        if not line.strip() or cells[0] == "\\":  # Audacity's line of a label's frequencies
            continue
        is_audacity = bool(_DECIMAL.fullmatch(cells[0]))
        stated = cells[:2] if is_audacity else cells[1:-1]
        times = [*filter(_CLOCK_FACE.fullmatch, stated)] or [*filter(_DECIMAL.fullmatch, stated)]
        if len(times) < 2 and spans:
            raise InputError(
                f"{path}:{number}: expected a start and an end, as in the lines above."
            )
        if len(times) < 2:
            return []
        tier, label = ("", " ".join(cells[2:])) if is_audacity else (cells[0], cells[-1])
        start_s, end_s = map(_in_seconds, times[:2])
        spans.append(Annotation(start_s, end_s, label, tier, f"{path}:{number}"))
    return spans


def _one_observation(path: Path, rows: list[Row]) -> list[Row]:
    if len(names := {row.text("observation id") for row in rows} - {""}) > 1:
        raise InputError(f"{path}: it has {len(names)} observations. Export each on its own.")
    return rows


def _each(rows: Iterable[Row], read: Callable[[Row], T]) -> list[T]:
    found, problems = [], []
    for row in rows:
        try:
            found.append(read(row))
        except ValueError as error:
            problems.append(f"{row.where}: {error}.")
    if problems:
        raise InputError(*problems)
    return found


def _event_of(row: Row) -> tuple[Annotation, str, str]:
    """With BORIS's word for whether it starts or stops a behaviour, and whose that is."""
    if not (name := row.text(_column(row, NAME_COLUMNS))):
        raise ValueError("this mark has no name")
    time_s = _seconds(row, TIME_COLUMNS)
    status = (row.text("status") or row.text("behavior type")) if row.text("behavior") else ""
    return Annotation(time_s, time_s, name, name, row.where), status.upper(), row.text("subject")


def _paired(events: list[tuple[Annotation, str, str]]) -> Iterator[Annotation]:
    begun: dict[tuple[str, str], Annotation] = {}
    unpaired = []
    for event, status, subject in sorted(events, key=lambda each: each[0].start_s):
        if status not in ("START", "STOP"):
            yield event
        elif (status == "STOP") != ((key := (event.tier.lower(), subject)) in begun):
            unpaired.append(event)
        elif status == "START":
            begun[key] = event
        else:
            yield begun.pop(key)._replace(end_s=event.end_s)
    if unpaired := [*unpaired, *begun.values()]:
        raise InputError(*(f'{e.where}: "{e.tier}" lacks its START or STOP.' for e in unpaired))


def _span_of(row: Row) -> Annotation:
    start_s, end_s = _seconds(row, START_COLUMNS), _seconds(row, END_COLUMNS)
    if end_s < start_s:
        raise ValueError("it ends before it starts")
    return Annotation(
        start_s, end_s, row.text(_column(row, NAME_COLUMNS)), row.text("behavior"), row.where
    )


def _column(row: Row, names: tuple[str, ...]) -> str:
    return next((key for key in map(column_key, names) if key in row.cells), names[0])


def _seconds(row: Row, columns: tuple[str, ...]) -> float:
    if _CLOCK_FACE.fullmatch(text := row.text(column := _column(row, columns))):
        return _in_seconds(text)
    if (time_s := row.number(column)) is None:
        raise ValueError("this mark has no time")
    if not 0 <= time_s <= MAX_S:
        raise ValueError(f'"{text}" is not a time in seconds from the start')
    return time_s


def _in_seconds(text: str) -> float:
    """Of `12.5`, `0:12.5` or `0:00:12,5`."""
    parts = reversed(text.replace(",", ".").split(":"))
    return float(sum(float(part) * 60**place for place, part in enumerate(parts)))
