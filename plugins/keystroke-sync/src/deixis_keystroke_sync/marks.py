"""The `marks` importer: a table of `time,name`, in seconds from the start of a recording."""

import re
from collections.abc import Iterable
from pathlib import Path

from deixis import InputError, Session
from deixis.contracts.importer import Content, Imported, Importer, Lack
from deixis.contracts.sensor import Device
from deixis.kit import SHOWN_PROBLEMS, Row, column_key, read_table, suggest
from deixis.sessions import HOST, AudioStream, Item, Stream, StreamInfo
from deixis_keystroke_sync import MarksOptions
from deixis_keystroke_sync.events import CLAP, CORRECTS, is_recorders

NAMES = ("start", "end", "canonical", "discard")
TIME_COLUMNS = ("time", "time_s", "time (s)", "seconds")
NAME_COLUMNS = ("name", "event", "mark", "label")
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
MAX_S = 7 * 24 * 3600
_CLOCK_FACE = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")


class Marks(Importer):
    accepts = "a CSV of time,name (seconds from the start of the media imported with it)"
    generic = True

    def __init__(self, options: MarksOptions) -> None:
        self.options = options

    def recognises(self, path: Path) -> bool:
        return path.is_file() and path.suffix.lower() in SUFFIXES

    def depends(self, path: Path) -> bool:
        return True

    def read(self, path: Path, session: Session) -> Iterable[Imported]:
        marks = _read_marks(path)
        media = self._media(path, session)
        details = session.devices[media[0].device].details
        start_ns = details.get("start_ns", min(int(stream.times_ns[0]) for stream in media))
        end_ns = max(s.end_ns if isinstance(s, AudioStream) else s.times_ns[-1] for s in media)
        length_s = (end_ns - start_ns) / 1e9
        late = [row.where for time_s, _, row in marks if time_s > length_s + 1]
        if 2 * len(late) > len(marks):
            raise InputError(
                f"{path}: most marks come after the end of {media[0].device}, which lasts "
                f"{length_s:.1f} s. Give times in seconds from its start."
            )
        names = {name for _, name, _ in marks}
        stream, notes = _stream(session, media[0], names)
        contents: list[Content] = [
            Item(stream.name, start_ns + round(time_s * 1e9), name) for time_s, name, _ in marks
        ]
        if late:
            contents.append(
                Lack(f"from {late[0]} on, marks come after the end ({length_s:.1f} s).")
            )
        for other in sorted(names - {*NAMES, CLAP})[:SHOWN_PROBLEMS]:
            hint = suggest(other, NAMES)
            contents.append(Lack(f"{other!r} marks nothing unless the spec names it. {hint}"))
        return [Imported(media[0].device, Device([stream]), [*contents, *notes], joins=True)]

    def _media(self, path: Path, session: Session) -> list[Stream]:
        """The video and audio that the times refer to, all on one clock."""
        media = [s for s in (*session.of_kind("video"), *session.of_kind("audio")) if len(s)]
        if self.options.of in set(session.devices) - {stream.device for stream in media}:
            media += [s for s in session.streams.values() if s.device == self.options.of and len(s)]
        devices = list(dict.fromkeys(stream.device for stream in media))
        if not devices:
            raise InputError(f"{path}: marks count from a recording's start. Import it with them.")
        likely = [device for device in devices if device in self.companions] or devices
        if self.options.of is None and len(likely) > 1:
            raise InputError(
                f"{path}: do its times count from the start of {' or '.join(likely)}? "
                f"Say which, as in `--set marks.of={likely[0]}`."
            )
        if (device := self.options.of or likely[0]) not in devices:
            raise InputError(f'marks.of: no recording "{device}". {suggest(device, devices)}')
        clock = next(stream.clock for stream in media if stream.device == device)
        return [stream for stream in media if (stream.device, stream.clock) == (device, clock)]


def _stream(session: Session, media: Stream, names: set[str]) -> tuple[StreamInfo, list[Lack]]:
    """Where marks with these names go, and what they mean beside those of the recorder."""
    if names == {CLAP}:  # apart, so that they don't replace the interactions' marks
        return StreamInfo("claps", "events", media.clock), []
    keys = [s.name for s in session.of_kind("events") if len(s) and is_recorders(s)]
    is_recorded = media.clock == HOST or any(
        stream.has_arrival.any() for stream in session.all_streams if stream.clock == media.clock
    )
    stream = StreamInfo("marks", "events", media.clock, details={CORRECTS: is_recorded})
    if not keys or names.isdisjoint(NAMES):
        return stream, []
    if is_recorded:
        note = (
            f"these marks take the place of the recorder's. To go back to those, set "
            f"`prepare.segmenter.stream: {keys[0]}`."
        )
    else:
        note = (
            f"these marks only synchronise {media.device}, as the recorder has marked the "
            "interactions. To use them instead, set "
            f"`prepare.segmenter.stream: {media.device}.marks`."
        )
    return stream, [Lack(note)]


def _read_marks(path: Path) -> list[tuple[float, str, Row]]:
    try:
        table = read_table(path, [TIME_COLUMNS, NAME_COLUMNS])
    except InputError as error:
        raise InputError(*error.problems, "Marks are a CSV under the header `time,name`.") from None
    time_column, name_column = (
        next(name for name in map(column_key, names) if name in table.columns)
        for names in (TIME_COLUMNS, NAME_COLUMNS)
    )
    marks, problems = [], []
    for row in table.rows:
        try:
            if not (name := row.text(name_column)):
                raise ValueError("this mark has no name")
            name = name.lower() if name.lower() in (*NAMES, CLAP) else name
            marks.append((_seconds(row, time_column), name, row))
        except ValueError as error:
            problems.append(f"{row.where}: {error}.")
    if problems or not marks:
        raise InputError(*problems or [f"{path}: it has no marks under its header."])
    return sorted(marks, key=lambda mark: mark[0])


def _seconds(row: Row, column: str) -> float:
    if match := _CLOCK_FACE.fullmatch(row.text(column)):
        return 3600 * int(match[1] or 0) + 60 * int(match[2]) + float(match[3].replace(",", "."))
    if (time_s := row.number(column)) is None:
        raise ValueError("this mark has no time")
    if not 0 <= time_s <= MAX_S:
        raise ValueError(f'"{row.text(column)}" is not a time in seconds from the start')
    return time_s
