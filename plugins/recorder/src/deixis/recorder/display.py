"""What the operator sees: the streams' health, and what the marks so far amount to.

It runs on the main thread, so a stalled terminal stalls no sensor.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Self

from rich.console import Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from deixis.kit.progress import stderr
from deixis.recorder.health import Health, host_s
from deixis.recorder.take_writer import TakeWriter
from deixis.sessions.items import Mark

ALARM = "bold white on red"
LOW_DISK_MINUTES = 5
REDRAW_S = 0.4


def _minutes_and_seconds(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


class Display:
    """A live table in a terminal. Marks and alarms are also lines, which is all that a log gets."""

    def __init__(self, health: Health, writer: TakeWriter, began_s: float) -> None:
        self.health, self.writer, self._began_s = health, writer, began_s
        self._live = Live(console=stderr, auto_refresh=False, transient=True, redirect_stdout=False)
        self._drawn_s = began_s - REDRAW_S
        self._marks_shown = self._reports_shown = self._complaints_shown = 0
        self._alarms: list[str] = []

    def __enter__(self) -> Self:
        if stderr.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def update(self) -> None:
        alarms = self.health.alarms()
        alarms += [
            f"{each.name} is restarting." for each in self.writer.rig.sensors if each.restarting
        ]
        disk, minutes = self._disk()
        if minutes < LOW_DISK_MINUTES:
            alarms.append(f"The disk has room for less than {LOW_DISK_MINUTES} minutes.")
        news = self.echo([alarm for alarm in alarms if alarm not in self._alarms])
        self._alarms = alarms
        if stderr.is_terminal and (news or host_s() - self._drawn_s >= REDRAW_S):
            self._draw(disk)

    def _draw(self, disk: str) -> None:
        self._drawn_s = host_s()
        inside = in_interaction(self.health.marks)
        heading = Text.assemble(
            (f"● {self.writer.session.manifest.id}  {self._elapsed}  ", "bold red"),
            (" IN AN INTERACTION ", "bold black on green") if inside else "between interactions",
        )
        totals = f"{tally(self.health.marks)}\n{disk}"
        # Above the table, because a low terminal cuts off the bottom.
        warnings = (Text(f" {alarm} ", ALARM) for alarm in self._alarms)
        self._live.update(Group(heading, *warnings, totals, self._table()), refresh=True)

    def echo(self, alarms: Sequence[str] = ()) -> bool:
        """Prints the marks and alarms that are new, and says whether there were any."""
        for mark in (marks := self.health.marks[self._marks_shown :]):
            stray = mark.name == "canonical" and not in_interaction(
                self.health.marks[: self._marks_shown]
            )
            self._line(mark.name + (" (outside an interaction)" if stray else ""), "cyan")
            self._marks_shown += 1
        reports = self.health.reports[self._reports_shown :]
        complaints = self.writer.complaints[self._complaints_shown :]
        self._reports_shown += len(reports)
        self._complaints_shown += len(complaints)
        for alarm in (*reports, *complaints, *alarms):
            self._line(f"ALARM: {alarm}", "bold red")
            stderr.bell()
        return bool(marks or reports or complaints or alarms)

    @property
    def _elapsed(self) -> str:
        return _minutes_and_seconds(host_s() - self._began_s)

    def _line(self, text: str, style: str) -> None:
        stderr.print(f"{self._elapsed}  {text}", style=style, soft_wrap=True)

    def _disk(self) -> tuple[str, float]:
        room_bytes, elapsed_s = max(0, self.writer.room_bytes), host_s() - self._began_s
        written_bytes = self.writer.size_bytes
        if elapsed_s < 1 or not written_bytes:
            return f"Disk: {room_bytes / 1e9:.1f} GB left", float("inf")
        minutes = room_bytes / written_bytes * elapsed_s / 60
        span = f"{minutes:.0f} minutes" if minutes < 600 else "over 10 hours"
        return f"Disk: {room_bytes / 1e9:.1f} GB left, {span}", minutes

    def _table(self) -> Table:
        table = Table(box=None, pad_edge=False)
        table.add_column("Stream", overflow="fold")
        for heading in ("Hz", "Drops", "Age"):
            table.add_column(heading, justify="right", no_wrap=True)
        now_s = host_s()
        for name, each in self.health.streams.items():
            if not each.info.regular and not each.count:
                continue
            each.measure_rate(now_s)
            dropped = sum(sensor.dropped[name] for sensor in self.writer.rig.sensors)
            table.add_row(
                name,
                f"{each.rate_hz:.0f}" + (f"/{each.info.rate_hz:.0f}" if each.info.rate_hz else ""),
                str(max(dropped, each.missed)),
                f"{now_s - each.heard_s:.1f} s",
                style="red" if each.alarm(now_s) else None,
            )
        return table


def in_interaction(marks: Sequence[Mark]) -> bool:
    bounds = (mark.name for mark in reversed(marks) if mark.name in ("start", "end"))
    return next(bounds, None) == "start"


def tally(marks: Sequence[Mark]) -> str:
    counts = Counter(mark.name for mark in marks)
    return (
        f"Interactions: {counts['start']}, canonical moments: {counts['canonical']}, "
        f"discards: {counts['discard']}"
    )


def without_canonical(marks: Sequence[Mark]) -> list[int]:
    """The interactions, counted from 1, that have no canonical moment and weren't discarded."""
    lacking, number, inside = set(), 0, False
    for mark in marks:
        if mark.name == "start":
            lacking.add(number := number + 1)
        elif mark.name == "discard" or (mark.name == "canonical" and inside):
            lacking.discard(number)
        inside = mark.name == "start" or (inside and mark.name != "end")
    return sorted(lacking)
