"""The subscriber that writes a rig's readings into a session."""

import errno
import shutil

from deixis.contracts.sensor import Reading
from deixis.recorder.rig import Rig
from deixis.sessions.items import Restart
from deixis.sessions.manifest import DeviceEntry
from deixis.sessions.writer import SessionWriter

MAX_COMPLAINTS = 10


class TakeWriter:
    """When the disk fails it ends the take, so that the sensors still stop in good order."""

    def __init__(self, rig: Rig, session: SessionWriter) -> None:
        self.rig, self.session = rig, session
        self.failure: str | None = None
        self.complaints: list[str] = []
        """About readings that couldn't be stored."""
        self._writable = True
        self._devices = {}
        for sensor in rig.sensors:
            options = sensor.part.as_written()
            use, simulated = options.pop("use"), "simulated" in sensor.part.component.offers
            entry = DeviceEntry(use=use, options=options, simulated=simulated)
            session.manifest.devices[sensor.name] = entry
            self._devices[sensor.name] = session.add_device(sensor.name, sensor.device)

    def __call__(self, sensor: str, readings: list[Reading | Restart]) -> None:
        left = iter(readings)
        while self._writable:
            try:
                self._devices[sensor].write(left)
                return
            except (TypeError, ValueError) as error:  # one bad item must not cost the others
                complaint = f"An item was left out: {error}."
                if complaint not in self.complaints and len(self.complaints) < MAX_COMPLAINTS:
                    self.complaints.append(complaint)
            except OSError as error:
                self._writable = False
                self._fail(error)

    @property
    def size_bytes(self) -> int:
        return sum(
            each.size_bytes for device in self._devices.values() for each in device.all_streams
        )

    @property
    def room_bytes(self) -> float:
        """What may still be written before the disk's reserve is reached."""
        return shutil.disk_usage(self.session.path).free - self.rig.section.reserve_gb * 1e9

    def check_room(self) -> None:
        """Ends the take at the reserve, which leaves room for what is still queued."""
        try:
            if self.room_bytes <= 0:
                raise OSError(errno.ENOSPC, "")
        except OSError as error:
            self._fail(error)

    def close(self, ended: str) -> None:
        for sensor in self.rig.sensors:
            for name, stream in self._devices[sensor.name].streams.items():
                stream.entry.dropped = sensor.dropped[name]
        try:
            self.session.close(self.failure or ended)
        except OSError as error:
            self._fail(error)

    def _fail(self, error: OSError) -> None:
        full = error.errno == errno.ENOSPC
        self.failure = self.failure or ("the disk is full" if full else f"writing failed ({error})")
        self.rig.end()
