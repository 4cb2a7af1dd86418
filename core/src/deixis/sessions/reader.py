"""Opens a session. Only `session.json` is read until a stream is asked for its items."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, overload

import numpy as np

from deixis.kit.digests import digest
from deixis.sessions import storage
from deixis.sessions.audio import AudioStream
from deixis.sessions.frames import FrameStream
from deixis.sessions.manifest import MANIFEST, Manifest, StreamEntry, read_manifest
from deixis.sessions.streams import ArrayStream, SkeletonStream, Stream, TableStream

_READERS: dict[str, type[Stream]] = {
    **dict.fromkeys(storage.FRAME_KINDS, FrameStream),
    **dict.fromkeys(("imu", "gaze", storage.PROBES), TableStream),
    "audio": AudioStream,
    "skeleton": SkeletonStream,
}


class Session:
    """`streams` maps `<device>.<name>` to what later stages should use.

    A stream whose name an import took over is in `superseded`; its arrival times are still
    evidence about its clock.
    """

    def __init__(self, path: str | Path, manifest: Manifest | None = None) -> None:
        self.path = Path(path)
        self.manifest = manifest = manifest or read_manifest(self.path)
        self.id, self.participant = manifest.id, manifest.participant
        self.condition, self.environment = manifest.condition, manifest.environment
        self.simulated, self.devices = manifest.simulated, manifest.devices
        self.streams: dict[str, Stream] = {}
        self.superseded: list[Stream] = []
        self._probes: list[Stream] = []
        for entry in manifest.streams:
            stream = open_stream(self.path, entry)
            if entry.kind == storage.PROBES:
                self._probes.append(stream)
            elif entry.superseded:
                self.superseded.append(stream)
            else:
                self.streams[stream.name] = stream

    @property
    def all_streams(self) -> list[Stream]:
        """Everything stored, with superseded streams and probes."""
        return [*self.streams.values(), *self.superseded, *self._probes]

    @property
    def clocks(self) -> list[str]:
        return list(dict.fromkeys(stream.clock for stream in self.streams.values()))

    @cached_property
    def digest(self) -> str:
        """Stands for all of the session, and reads none of its data."""
        checksums = [stream.checksum for stream in self.all_streams]
        return digest(self.manifest.model_dump(mode="json"), checksums)

    @property
    def losses(self) -> list[str]:
        """A sentence for each stream whose files are shorter than they were written."""
        return [
            f"{each.folder} lacks its last {each.lost} items. Restore it from a copy."
            for each in self.all_streams
            if each.lost
        ]

    def probes(self, clock: str) -> storage.Rows:
        """Records with `time_ns`, `sent_ns`, `received_ns` and `segment`; perhaps none."""
        none = np.empty(0, storage.row_type(storage.PROBES))
        return np.concatenate([none, *(each.rows for each in self._probes if each.clock == clock)])

    @overload
    def of_kind(
        self, kind: Literal["video", "depth", "infrared"], device: str | None = None
    ) -> list[FrameStream]: ...
    @overload
    def of_kind(self, kind: Literal["audio"], device: str | None = None) -> list[AudioStream]: ...
    @overload
    def of_kind(
        self, kind: Literal["skeleton"], device: str | None = None
    ) -> list[SkeletonStream]: ...
    @overload
    def of_kind(self, kind: str, device: str | None = None) -> Sequence[Stream]: ...
    def of_kind(self, kind: str, device: str | None = None) -> Sequence[Stream]:
        """In the order that their devices declared them. Some may be empty."""
        return [s for s in self.streams.values() if s.kind == kind and device in (None, s.device)]

    def __repr__(self) -> str:
        return f"Session({str(self.path)!r})"


def open_stream(session: Path, entry: StreamEntry) -> Stream:
    if entry.kind == "array" and (session / entry.folder / storage.ARRAYS).exists():
        return ArrayStream(session, entry)  # in Deixis 0.1.0, a kind of that name was JSON
    return _READERS.get(entry.kind, Stream)(session, entry)


def session_folders(folder: Path) -> list[Path]:
    """The folders directly under `folder` that are sessions, or were before they were damaged."""
    return sorted(
        path
        for path in (folder.iterdir() if folder.is_dir() else ())
        if not path.name.startswith(".")
        and ((path / MANIFEST).exists() or (path / "streams").is_dir())
    )
