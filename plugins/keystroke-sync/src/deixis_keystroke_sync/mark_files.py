"""Reads marks from a table of `time,name`, or from what ELAN, BORIS or Audacity saved."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

from deixis import InputError
from deixis.kit import Row, as_name, column_key, read_table, suggest
from deixis_keystroke_sync.events import CLAP

T = TypeVar("T")

NAMES = ("start", "end", "canonical", "discard")
TIME_COLUMNS = ("time", "time_s", "time (s)", "seconds")
NAME_COLUMNS = ("name", "event", "mark", "label", "behavior")
START_COLUMNS = ("start (s)", "start", "begin time - ss.msec", "begin time - hh:mm:ss.ms")
END_COLUMNS = ("stop (s)", "stop", "end (s)", "end", "end time - ss.msec", "end time - hh:mm:ss.ms")
MAX_S = 7 * 24 * 3600
MAX_BYTES = 1 << 26
MOMENT_S = 0.1
"""ELAN has no points in time, so a span this short stands for its beginning."""
_CLOCK_FACE = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
_DECIMAL = re.compile(r"\d+[.,]\d+")


class FileMark(NamedTuple):
    time_s: float
    name: str
    where: str


class _Span(NamedTuple):
    """A moment has no length."""

    start_s: float
    end_s: float
    label: str
    tier: str
    """ELAN's tier, or BORIS's behaviour."""
    where: str


def read_marks(path: Path, tier: str | None, device: str) -> tuple[list[FileMark], list[str]]:
    """The marks in order of time, and the tiers that were left out.

    What has the name of a mark is that mark. Each other span of `tier` is an interaction.
    """
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a file of marks may be at most {MAX_BYTES >> 20} MiB.")
    if path.suffix.lower() == ".boris":
        raise InputError(f"{path}: in BORIS, use Observations > Export events, and give that file.")
    found = _elan(path, device) if path.suffix.lower() == ".eaf" else _text(path)
    marks, tiers = [], dict[str, list[_Span]]()
    for span in sorted(found, key=lambda span: span.start_s):
        names = (text.strip().lower() for text in (span.label, span.tier))
        name = next((name for name in names if name in (*NAMES, CLAP)), None)
        if name and not (tier and span.tier == tier):
            is_wide = name == "canonical" and span.end_s - span.start_s > MOMENT_S
            time_s = (span.start_s + span.end_s) / 2 if is_wide else span.start_s
            marks.append(FileMark(time_s, name, span.where))
        elif span.start_s == span.end_s:
            marks.append(FileMark(span.start_s, span.label or "unnamed", span.where))
        else:
            tiers.setdefault(span.tier, []).append(span)
    if tier or (tiers and "start" not in {mark.name for mark in marks}):
        spans = tiers.pop(_chosen(path, list(tiers), tier))
        if overlaps := [b.where for a, b in pairwise(spans) if b.start_s < a.end_s]:
            raise InputError(
                *(f"{at}: this interaction overlaps the one before." for at in overlaps)
            )
        for span in spans:
            marks += [FileMark(span.start_s, "start", span.where)]
            marks += [FileMark(span.end_s, "end", span.where)]
        marks.sort(key=lambda mark: mark.name not in ("start", "end"))
    if not marks:
        raise InputError(f"{path}: it has no marks.")
    return sorted(marks, key=lambda mark: mark.time_s), list(tiers)


def _chosen(path: Path, tiers: list[str], tier: str | None) -> str:
    if tier:
        if tier not in tiers:
            raise InputError(f'marks.tier: {path} has no spans of "{tier}". {suggest(tier, tiers)}')
        return tier
    likely = [name for name in tiers if name.lower() in ("interaction", "interactions")] or tiers
    if len(likely) > 1:
        raise InputError(
            f"{path}: which of {', '.join(likely)} are the interactions? Say so, as in "
            f"`--set 'marks.tier={likely[0]}'`."
        )
    return likely[0]


def _elan(path: Path, device: str) -> list[_Span]:
    from pympi import Eaf

    try:
        document = Eaf(path, suppress_version_warning=True)
        media = document.media_descriptors or [{}]
        own = next((m for m in media if device in as_name(m.get("MEDIA_URL", "")[-56:])), media[0])
        origin_ms = int(own.get("TIME_ORIGIN") or 0)
        return [
            _Span((start + origin_ms) / 1e3, (end + origin_ms) / 1e3, text, tier, f"{path}: {tier}")
            for tier, (aligned, *_) in document.tiers.items()
            if aligned  # other tiers only refer to these
            for start, end, text in document.get_annotation_data_for_tier(tier)
            if start is not None and end is not None
        ]
    except Exception as error:  # pympi raises a bare `Exception`
        raise InputError(f"{path}: not an ELAN document ({error!r}). Save it again.") from None


def _text(path: Path) -> list[_Span]:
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
                "Give a CSV with the header `time,name`, or a file from ELAN, BORIS or Audacity.",
            ) from None
        return _each(_one_observation(path, rows), _span_of)
    return list(_paired(_each(_one_observation(path, rows), _event_of)))


def _headerless(path: Path) -> list[_Span]:
    """Audacity's labels, or ELAN's tab-delimited text; none if it is neither."""
    spans: list[_Span] = []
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
        spans.append(_Span(start_s, end_s, label, tier, f"{path}:{number}"))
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


def _event_of(row: Row) -> tuple[_Span, str, str]:
    """With BORIS's word for whether it starts or stops a behaviour, and whose that is."""
    if not (name := row.text(_column(row, NAME_COLUMNS))):
        raise ValueError("this mark has no name")
    time_s = _seconds(row, TIME_COLUMNS)
    status = (row.text("status") or row.text("behavior type")) if row.text("behavior") else ""
    return _Span(time_s, time_s, name, name, row.where), status.upper(), row.text("subject")


def _paired(events: list[tuple[_Span, str, str]]) -> Iterator[_Span]:
    begun: dict[tuple[str, str], _Span] = {}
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


def _span_of(row: Row) -> _Span:
    start_s, end_s = _seconds(row, START_COLUMNS), _seconds(row, END_COLUMNS)
    if end_s < start_s:
        raise ValueError("it ends before it starts")
    return _Span(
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
