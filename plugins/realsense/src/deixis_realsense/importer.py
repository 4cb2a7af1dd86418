"""The `realsense` importer, which plays a recording through the SDK."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

from deixis import InputError, Options, Session
from deixis.contracts.importer import Content, Imported, Importer, Lack
from deixis.kit import UNFINISHED
from deixis.sessions import Item
from deixis_realsense.frames import FrameConverter, depth_unit_mm
from deixis_realsense.streams import context, describe, is_readable
from deixis_ros.repair import is_realsense_recording, repaired

NAME = "exo"
WAITING_ITEMS = 16
POLL_S = 0.05


class RealSenseImporter(Importer):
    accepts = "a .db3 or .bag of RealSense Viewer or the RealSense SDK"

    def __init__(self, options: Options) -> None:
        pass

    def recognises(self, path: Path) -> bool:
        return is_realsense_recording(path)

    def read(self, path: Path, session: Session) -> Iterator[Imported]:
        # In the session, so that a withdrawal deletes it if the import is killed.
        with TemporaryDirectory(
            prefix=UNFINISHED, dir=session.path, ignore_cleanup_errors=True
        ) as temporary:
            file, is_cut_off = repaired(path, Path(temporary))
            try:
                playback = _load(file)
            except RuntimeError as error:
                raise InputError(f"{path}: the RealSense SDK can't read it ({error}).") from None
            profiles = [p for sensor in playback.query_sensors() for p in sensor.profiles]
            lacks = [
                f"{each.stream_name()} ({each.format().name}) can't be read, and was left out."
                for each in profiles
                if not is_readable(each)
            ]
            if is_cut_off:
                lacks.append(
                    f"It is cut off after {playback.get_duration().total_seconds():.1f} s."
                )
            if (unit_mm := depth_unit_mm(playback)) != 1:
                lacks.append(f"Its depth has steps of {unit_mm:g} mm, and was rounded to whole mm.")
            device = describe(playback, [each for each in profiles if is_readable(each)])
            yield Imported(NAME, device, _contents(file, FrameConverter(unit_mm), lacks))


def _load(file: Path) -> Any:
    playback = context().load_device(str(file))
    playback.set_real_time(False)
    return playback


def _contents(file: Path, converter: FrameConverter, lacks: list[str]) -> Iterator[Content]:
    """One sensor at a time: playback begins with the first, and the others would miss frames."""
    yield from map(Lack, lacks)
    for index in range(len(_load(file).query_sensors())):
        yield from _play(_load(file), index, converter)


def _play(playback: Any, index: int, converter: FrameConverter) -> Iterator[Item]:
    sensor = playback.query_sensors()[index]
    if not (profiles := [each for each in sensor.profiles if is_readable(each)]):
        return
    waiting: Queue[Item | Exception] = Queue(WAITING_ITEMS)
    ended, abandoned = Event(), Event()

    def receive(frame: Any) -> None:
        """Holds the playback up while the disk is behind."""
        try:
            found: list[Item | Exception] = [*converter.items(frame)]
        except Exception as error:  # the SDK would swallow it
            found = [error]
        while found and not abandoned.is_set():
            with suppress(Full):
                waiting.put(found[0], timeout=POLL_S)
                del found[0]

    def notice(status: Any) -> None:
        if status.name == "stopped":
            ended.set()

    playback.set_status_changed_callback(notice)
    sensor.open(profiles)
    sensor.start(receive)
    try:
        while not (ended.is_set() and waiting.empty()):
            with suppress(Empty):
                if isinstance(item := waiting.get(timeout=POLL_S), Exception):
                    raise item
                yield item
    finally:
        abandoned.set()
        with suppress(RuntimeError):
            sensor.stop()
        sensor.close()
