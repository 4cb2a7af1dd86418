"""Writes a session, for the recorder, for importers and for tests.

with SessionWriter.create(folder, "P01") as session:
    exo = session.add_device("exo", Device([StreamInfo("color", "video", "device", 30)]))
    exo.write([Item("color", time_ns, image, arrival_ns)])
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from itertools import chain, count
from pathlib import Path
from threading import RLock
from typing import Any, Self

from filelock import Timeout

from deixis.kit.errors import InputError, suggest
from deixis.kit.files import check_name, file_lock, whole
from deixis.sessions.items import (
    HOST,
    Alarm,
    Details,
    Device,
    Item,
    Mark,
    Probe,
    Reading,
    Restart,
    StreamInfo,
    VideoFile,
    qualified,
)
from deixis.sessions.manifest import DeviceEntry, Manifest, StreamEntry
from deixis.sessions.storage import PROBES
from deixis.sessions.stream_writer import StreamWriter

__all__ = ["SessionWriter"]

MARKS = StreamInfo("marks", "events", required=False)
"""Where a device's `Mark`s go. It need not be declared."""
CHECKPOINT_S = 5


@contextmanager
def exclusively(session: Path) -> Iterator[None]:
    """Two programs that wrote to one session would each undo the other's `session.json`."""
    with ExitStack() as stack:
        try:
            stack.enter_context(file_lock(session / ".lock", timeout_s=0))
        except Timeout:
            raise InputError(
                f"{session} is being recorded or imported into. Try again when that has ended."
            ) from None
        yield


class SessionWriter:
    """Each device may be written from a thread of its own."""

    def __init__(self, path: Path, manifest: Manifest, publish: bool = True) -> None:
        """Without `publish`, the caller saves the manifest when it likes what was written."""
        self.path, self.manifest, self._publish = path, manifest, publish
        self.devices: list[DeviceWriter] = []
        self.lock = RLock()
        self.is_saved = True

    @classmethod
    def create(cls, path: Path, participant: str, **facts: Any) -> Self:
        """`facts` are fields of `Manifest`, such as `condition` and `simulated`."""
        if path.exists():
            raise InputError(f"{path} exists, and a session is never overwritten.")
        manifest = Manifest(**{"id": path.name, **facts}, participant=participant)
        with whole(path) as draft:
            manifest.save(draft)
        return cls(path, manifest)

    def add_device(
        self, name: str, device: Device, /, use: str = "", **options: Any
    ) -> "DeviceWriter":
        """`use` and `options` say which sensor or importer it came from, as a spec would."""
        with self.lock:
            entry = self.manifest.devices.setdefault(
                check_name(name, "device"), DeviceEntry(use=use, options=options)
            )
            entry.details |= device.details
            self.devices.append(writer := DeviceWriter(self, name))
            writer.declare(device.streams)
        return writer

    def note(self, problem: str) -> None:
        with self.lock:
            if problem not in self.manifest.problems:
                self.manifest.problems.append(problem)
                self.save()

    def save(self) -> None:
        """A failure must not end a take: the next checkpoint tries again, and so does `close`."""
        with self.lock, suppress(OSError):
            self._save()

    def _save(self) -> None:
        if self._publish:
            with self.lock:
                self.is_saved = False
                self.manifest.save(self.path)
                self.is_saved = True

    def close(self, ended: str = "finished") -> None:
        with ExitStack() as steps:
            steps.callback(self._save)
            for device in self.devices:
                for stream in device.all_streams:
                    steps.callback(stream.close, sync=not self.manifest.simulated)
            if self._publish:
                self.manifest.ended = ended

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self.close("failed" if error else "finished")


class DeviceWriter:
    def __init__(self, session: SessionWriter, name: str) -> None:
        self.session, self.name = session, name
        self.streams: dict[str, StreamWriter] = {}
        self.segment = 0
        self.segment_at: Callable[[str, int], int] = lambda _clock, _time_ns: self.segment
        self.lacks: list[str] = []
        """What copied videos turned out to lack."""
        self._probes: dict[str, StreamWriter] = {}
        self._checkpoint_s = time.monotonic()

    @property
    def all_streams(self) -> list[StreamWriter]:
        return [*self.streams.values(), *self._probes.values()]

    def declare(self, streams: Iterable[StreamInfo]) -> None:
        """Adds those that it doesn't have yet."""
        for info in streams:
            if info.kind == "audio" and not info.rate_hz:
                raise ValueError(f"the audio stream {self.name}.{info.name} needs its rate_hz")
            if (name := qualified(self.name, info.name)) not in self.streams:
                self.streams[name] = self._open("streams", info)
        self.session.save()

    def write(self, readings: Iterable[Reading | VideoFile | Restart]) -> None:
        """When this returns, they would outlive a crash of this process."""
        try:
            for reading in readings:
                self._write(reading)
        finally:
            for stream in self.all_streams:
                stream.flush()
        if time.monotonic() - self._checkpoint_s >= CHECKPOINT_S:
            self._checkpoint_s = time.monotonic()
            for stream in self.all_streams:
                stream.checkpoint()
            if not self.session.is_saved:
                self.session.save()

    def _write(self, reading: Reading | VideoFile | Restart) -> None:
        match reading:
            case Item():
                self._append(self._stream(reading.stream), reading)
            case Mark(name, time_ns):
                if qualified(self.name, MARKS.name) not in self.streams:
                    self.declare([MARKS])
                self._write(Item(MARKS.name, time_ns, name))
            case Probe(clock, time_ns, sent_ns, received_ns):
                if clock not in self._probes:
                    info = StreamInfo(clock, PROBES, clock, required=False)
                    self._probes[clock] = self._open(PROBES, info)
                    self.session.save()
                self._append(self._probes[clock], Item(clock, time_ns, (sent_ns, received_ns)))
            case Details(details):
                with self.session.lock:
                    self.session.manifest.devices[self.name].details |= details
                    self.session.save()
            case Alarm(message):
                self.session.note(f"{self.name}: {message}")
            case VideoFile():
                stream = self._stream(reading.stream)
                self.lacks += stream.copy(reading, lambda time_ns: self._segment(stream, time_ns))
            case Restart():
                self.segment += 1
                for stream in self.streams.values():
                    stream.restart()
            case _:
                raise TypeError(f"{self.name} gave a {type(reading).__name__}, not a reading")

    def _append(self, stream: StreamWriter, item: Item) -> None:
        try:
            stream.write(item, self._segment(stream, item.time_ns))
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"{qualified(self.name, item.stream)}: {error}") from error

    def _segment(self, stream: StreamWriter, time_ns: int) -> int:
        return 0 if stream.entry.clock == HOST else self.segment_at(stream.entry.clock, time_ns)

    def _stream(self, name: str) -> StreamWriter:
        if (name := qualified(self.name, name)) not in self.streams:
            raise ValueError(
                f'{self.name} declared no stream "{name}". {suggest(name, self.streams)}'
            )
        return self.streams[name]

    def _open(self, parent: str, info: StreamInfo) -> StreamWriter:
        device, name = qualified(self.name, info.name).split(".", 1)
        clock = qualified(self.name, info.clock)
        folder = f"{parent}/{check_name(device, 'device')}.{check_name(name, 'stream')}"
        with self.session.lock:
            manifest = self.session.manifest
            taken = {entry.folder.lower() for entry in manifest.streams}
            names = chain([folder], (f"{folder}~{number}" for number in count(2)))
            free = (name for name in names if name.lower() not in taken)
            folder = next(name for name in free if not (self.session.path / name).exists())
            fields = asdict(info) | {"device": device, "name": name, "clock": clock}
            entry = StreamEntry(**fields, folder=folder)
            stream = StreamWriter(self.session.path, entry)
            manifest.streams.append(entry)
            source = manifest.devices[self.name]
            manifest.devices.setdefault(
                device, DeviceEntry(use=source.use, simulated=source.simulated)
            )
        return stream
