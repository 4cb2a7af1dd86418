"""Records one take with an operator: checks, live display, keys, and a verdict at the end."""

import re
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path

from deixis.kit.errors import InputError
from deixis.kit.files import as_name
from deixis.kit.progress import say, warn
from deixis.recorder.display import Display, in_interaction, tally, without_canonical
from deixis.recorder.health import Health, host_s
from deixis.recorder.keyboard import has_keyboard, keyboard
from deixis.recorder.rig import Rig, is_simulated
from deixis.recorder.take_writer import TakeWriter
from deixis.sessions.items import host_ns
from deixis.sessions.manifest import read_manifest
from deixis.sessions.reader import session_folders
from deixis.sessions.writer import SessionWriter, exclusively
from deixis.spec.loader import Spec
from deixis.spec.study import StudySection
from deixis.study.participants import Participants

TICK_S = 0.1
FORECAST_S = 1.0


@dataclass(frozen=True)
class TakeSummary:
    path: Path
    seconds: float
    marks: str
    problems: list[str]
    remarks: list[str]
    """What is worth knowing, and doesn't spoil the take."""

    @property
    def good(self) -> bool:
        return not self.problems


def record(
    spec: Spec,
    participant: str,
    condition: str | None = None,
    environment: str | None = None,
    seconds: float | None = None,
) -> TakeSummary:
    """Records a new session until a sensor, `seconds`, Ctrl-C or the disk ends it.

    Raises `InputError`, and leaves no session, if a check before the start fails.
    """
    study, section = spec.sections.study, spec.sections.record
    if section is None:
        raise InputError("The spec has no `record:` section. Add one that lists its `sensors:`.")
    if not participant.strip():
        raise InputError("The participant's id is empty.")
    Participants.of(study).check(participant)
    spec.locations.note("sessions", study.sessions)
    refuse_mixing(study.sessions, simulated := is_simulated(section))
    path = _next_session(study, participant)
    rig = Rig(section, path.name, participant)
    ends_by_itself = simulated or seconds is not None
    if rig.wants_keys and not has_keyboard():
        if not ends_by_itself:
            raise InputError(
                "This rig takes its marks from the keyboard, and standard input is not a terminal. "
                "Record from one (over SSH, use `ssh -t`), or give --seconds to go without marks."
            )
        warn("Standard input is not a terminal, so no key can mark this take.")
    say(f"Opening {', '.join(section.sensors)}...")
    with rig, ExitStack() as lock:
        session = SessionWriter.create(
            path,
            participant,
            condition=condition,
            environment=environment,
            simulated=simulated,
            started_unix_ns=time.time_ns(),
            started_host_ns=host_ns(),
        )
        health = Health(rig.streams)
        try:
            lock.enter_context(exclusively(path))
            writer = TakeWriter(rig, session)
            rig.start(writer, health)
            began_s = host_s()
            _check_before_start(rig, health, writer, seconds or 60 * section.planned_minutes)
        except BaseException:
            rig.stop()
            with suppress(OSError):
                session.close()
            lock.close()
            shutil.rmtree(path)
            raise
        with _ending_on_signals(rig):
            try:
                _show_until_ended(
                    Display(health, writer, began_s), began_s + (seconds or inf), ends_by_itself
                )
            finally:
                ended_s = host_s()
                with suppress(OSError):  # from a terminal that has hung up
                    rig.stop()
                take_s = ended_s - began_s
                is_time_up = seconds is not None and take_s >= seconds
                found = _problems(rig, health, writer, ended_s, take_s)
                if in_interaction(health.marks) and not is_time_up:
                    found.append("The last interaction has no end: a Space may have been missed.")
                session.manifest.problems += found
                writer.close("finished")
    problems = list(session.manifest.problems)
    if writer.failure:
        problems.insert(0, f"Recording stopped because {writer.failure}. What came before is kept.")
    remarks = _remarks(health, ended_s, take_s)
    if in_interaction(health.marks) and is_time_up:
        remarks.append("The time was up before the last interaction ended.")
    return TakeSummary(path, take_s, tally(health.marks), problems, remarks)


def refuse_mixing(folder: Path, simulated: bool) -> None:
    for path in session_folders(folder):
        try:
            theirs = read_manifest(path).simulated
        except InputError:
            continue
        if theirs != simulated:
            this, that = ("simulated", "real") if simulated else ("real", "simulated")
            raise InputError(
                f"{folder} holds {that} sessions ({path.name}), and this rig is {this}. They are "
                "never mixed: give `study.sessions` another folder."
            )


def _next_session(study: StudySection, participant: str) -> Path:
    """Labels outlive a deleted session, so a number that has any is not used again."""
    name = as_name(participant)
    pattern = re.compile(rf"{re.escape(name)}-(\d+)(\.json)?", re.IGNORECASE)
    paths = (*study.sessions.glob("*"), *study.labels.glob("*"))
    numbers = [int(match[1]) for path in paths if (match := pattern.fullmatch(path.name))]
    return study.sessions / f"{name}-{max(numbers, default=0) + 1:02}"


def _check_before_start(rig: Rig, health: Health, writer: TakeWriter, planned_s: float) -> None:
    deadline_s = time.monotonic() + rig.section.start_timeout_s
    while health.awaited and not rig.wait(TICK_S):
        if time.monotonic() > deadline_s:
            raise InputError(
                f"Nothing came from {', '.join(health.awaited)} within "
                f"{rig.section.start_timeout_s:g} s, so recording didn't start. Check the device "
                "and its cable or network.",
                *dict.fromkeys(health.reports),
            )
    before_bytes, before_s = writer.size_bytes, time.monotonic()
    if rig.wait(FORECAST_S):
        return
    bytes_per_s = (writer.size_bytes - before_bytes) / (time.monotonic() - before_s)
    room_bytes = max(0, writer.room_bytes)
    forecast = (
        f"This rig writes {bytes_per_s * 60 / 1e9:.2f} GB a minute, and "
        f"{writer.session.path.parent} has {room_bytes / 1e9:.1f} GB to spare"
    )
    if room_bytes <= bytes_per_s * planned_s:
        raise InputError(
            f"{forecast}: too little for {planned_s / 60:.3g} minutes. Free some space, or lower "
            "`record.planned_minutes` or `record.reserve_gb`."
        )
    say(f"Every sensor delivers. {forecast}.")


def _show_until_ended(display: Display, deadline_s: float, ends_by_itself: bool) -> None:
    rig, writer = display.writer.rig, display.writer
    with ExitStack() as stack:
        closed = stack.enter_context(keyboard(rig.press)) if rig.wants_keys else None
        say(f"Recording {writer.session.path.name}. Ctrl-C ends it.")
        for device in rig.devices.values():
            if keys := device.details.get("keys"):
                say(keys)
        stack.enter_context(display)
        while not rig.wait(TICK_S) and host_s() < deadline_s:
            writer.check_room()
            if not writer.failure:
                display.update()
            if closed and closed.is_set() and not ends_by_itself:
                say("Standard input has ended, so no more keys can come.")
                closed, deadline_s = None, host_s() + 0.5
        display.echo()


def _problems(
    rig: Rig, health: Health, writer: TakeWriter, ended_s: float, take_s: float
) -> list[str]:
    found = list(writer.complaints)
    for stream in health.streams.values():
        found += stream.problems(ended_s, take_s) if stream.info.required else []
    for sensor in rig.sensors:
        found += [
            f"{name}: {count} items were dropped, as the disk or the computer fell behind."
            for name, count in sensor.dropped.items()
        ]
    if rig.wants_keys and not any(mark.name == "start" for mark in health.marks):
        found.append("No interaction was marked.")
    return found


def _remarks(health: Health, ended_s: float, take_s: float) -> list[str]:
    optional = [each for each in health.streams.values() if not each.info.required]
    found = [problem for each in optional for problem in each.problems(ended_s, take_s)]
    if numbers := without_canonical(health.marks):
        found.append(f"Interactions with no canonical moment: {', '.join(map(str, numbers))}.")
    return found


@contextmanager
def _ending_on_signals(rig: Rig) -> Iterator[None]:
    """Ctrl-C, `kill` and a lost SSH connection each end the take in good order."""
    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    with ExitStack() as restore:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under `nohup`
                # On a thread, because the interrupted code may hold the event's lock.
                before = signal.signal(number, lambda *_: threading.Thread(target=rig.end).start())
                restore.callback(signal.signal, number, before)
        yield
