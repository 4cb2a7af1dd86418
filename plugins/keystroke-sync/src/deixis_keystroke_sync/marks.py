"""The `marks` importer: marks in seconds from the start of a recording, or of one chapter."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from math import inf
from pathlib import Path

from deixis import InputError, Session
from deixis.contracts.importer import Content, Imported, Importer, Lack
from deixis.contracts.sensor import Device
from deixis.kit import SHOWN_PROBLEMS, suggest
from deixis.sessions import HOST, AudioStream, Item, Stream, StreamInfo
from deixis_keystroke_sync import MarksOptions
from deixis_keystroke_sync.events import CLAP, CORRECTS, REPLACED, SPANS, is_recorders
from deixis_keystroke_sync.mark_files import NAMES, read_marks

SUFFIXES = (".csv", ".tsv", ".txt", ".eaf", ".textgrid", ".boris", ".xlsx", ".xls", ".ods")


class Marks(Importer):
    accepts = (
        "marks for the media imported with them: a CSV of time,name, ELAN, Praat, BORIS or Audacity"
    )
    generic = True

    def __init__(self, options: MarksOptions) -> None:
        self.options = options

    def recognises(self, path: Path) -> bool:
        return path.is_file() and path.suffix.lower() in SUFFIXES

    def depends(self, path: Path) -> bool:
        return True

    def read(self, path: Path, session: Session) -> Iterable[Imported]:
        media = self._media(path, session)
        marks, unused, has_spans = read_marks(path, self.options, media[0].device)
        details = session.devices[media[0].device].details
        start_ns = details.get("start_ns", min(int(stream.times_ns[0]) for stream in media))
        start_ns, next_chapter_ns = self.chapters_ns.get(media[0].device, (start_ns, None))
        end_ns = max(s.end_ns if isinstance(s, AudioStream) else s.times_ns[-1] for s in media)
        length_s = (end_ns - start_ns) / 1e9
        late = [where for time_s, _, where in marks if time_s > length_s + 1]
        if 2 * len(late) > len(marks):
            raise InputError(
                f"{path}: most marks come after the end of {media[0].device}, which lasts "
                f"{length_s:.1f} s. Give times in seconds from its start."
            )
        names = {name for _, name, _ in marks}
        stream, notes = _stream(session, media[0], names)
        timed = [(start_ns + round(time_s * 1e9), name) for time_s, name, _ in marks]
        earlier = session.streams.get(f"{media[0].device}.{stream.name}")
        before = [(item.time_ns, item.data) for item in earlier or ()]
        if earlier and names <= {"canonical", "discard"}:  # these only add to the interactions
            kept, has_spans = before, bool(earlier.details.get(SPANS))
        elif media[0].device in self.chapters_ns:  # the marks of the take's other chapters stay
            until_ns = max(next_chapter_ns or inf, timed[-1][0] + 1)
            kept = [mark for mark in before if not start_ns <= mark[0] < until_ns]
        else:
            kept = []
        timed = sorted(dict.fromkeys([*kept, *timed]) if kept else timed, key=lambda mark: mark[0])
        streams = [replace(stream, details={**stream.details, SPANS: has_spans})]
        contents: list[Content] = [Item(stream.name, *mark) for mark in timed]
        if earlier and not set(before) <= set(timed):
            streams.append(_copy_of(earlier, session))
            contents += [Item(streams[-1].name, *mark) for mark in before]
            contents.append(
                Lack(
                    f"it takes the place of the {len(before)} marks imported before, which are "
                    f"kept as {earlier.device}.{streams[-1].name}. To use both, put them in "
                    "one table."
                )
            )
        if unused and not self.options.tier:
            listed = ", ".join(tier or "its regions" for tier in unused[:SHOWN_PROBLEMS])
            contents.append(
                Lack(f"the spans of {listed} are not used. Choose with --set marks.tier=NAME.")
            )
        if late:
            contents.append(
                Lack(f"from {late[0]} on, marks come after the end ({length_s:.1f} s).")
            )
        for other in sorted(names - {*NAMES, CLAP, *self.options.other})[:SHOWN_PROBLEMS]:
            hint = suggest(other, NAMES)
            contents.append(
                Lack(f"{other!r} is ignored unless `prepare.segmenter` names it. {hint}")
            )
        return [Imported(media[0].device, Device(streams), [*contents, *notes], joins=True)]

    def _media(self, path: Path, session: Session) -> list[Stream]:
        """The video and audio that the times refer to, all on one clock."""
        media = [s for s in (*session.of_kind("video"), *session.of_kind("audio")) if len(s)]
        if self.options.of in set(session.devices) - {stream.device for stream in media}:
            media += [s for s in session.streams.values() if s.device == self.options.of and len(s)]
        devices = list(dict.fromkeys(stream.device for stream in media))
        if not devices:
            raise InputError(
                f"{path}: the session has no recording to mark. Import both in one command: "
                f"`deixis import VIDEO {path} --to SESSION --participant ID`."
            )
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


def _copy_of(marks: Stream, session: Session) -> StreamInfo:
    names = (f"{marks.short_name}-{number}" for number in count(1))
    name = next(name for name in names if f"{marks.device}.{name}" not in session.streams)
    return StreamInfo(name, "events", marks.clock, details={**marks.details, REPLACED: True})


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
