"""The sensor contract."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from deixis.sessions.items import Alarm, Details, Device, Mark, Reading
from deixis.study.boxes import TrueBox
from deixis.study.timeline import Timeline

__all__ = ["Alarm", "Details", "Device", "Reading", "Sensor", "Take", "TrueBox"]


@dataclass(frozen=True)
class Take:
    """The recording that a sensor is opened for."""

    session: str
    participant: str
    """Empty for `deixis live`, which keeps nothing: a device must then store nothing either."""
    sensor: str
    """This sensor's name in the spec."""
    realtime: bool = True
    """False when `deixis run` records a simulated rig, which may then run as fast as it can on
    host times of its own. It is made to wait for the disk, and nothing is dropped."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """What the sensor has said of itself so far in this take: empty unless it is restarted."""


class Sensor(ABC):
    """Built from its options in a process of its own, and called from one thread.

    The order is `open`, `start`, then `read` and `hear` many times, `stop`, `close`. A sensor that
    raises or hangs in `read` is built anew, and its clocks start a new segment.
    """

    @abstractmethod
    def open(self, take: Take) -> Device:
        """Connects, or raises `InputError` within seconds to say what the operator should do."""

    def start(self) -> None:  # noqa: B027
        """Starts delivering."""

    @abstractmethod
    def read(self) -> Iterable[Reading] | None:
        """What came since the last call, waiting about 0.1 s at most. None ends the take."""

    def hear(self, mark: Mark) -> None:  # noqa: B027
        """Told of each mark that any sensor reads, to log it on the device too."""

    def press(self, key: str, time_ns: int) -> None:  # noqa: B027
        """Told of each key typed in the recorder's terminal, if its component offers `keys`."""

    def stop(self) -> Iterable[Reading]:
        """Stops delivering, and returns what was still unread."""
        return ()

    def close(self) -> None:  # noqa: B027
        """Lets go of the device. Also called after a failure at any step."""

    @staticmethod
    def truth(timeline: Timeline) -> Iterable[TrueBox]:
        """If its component offers `simulated`: the boxes that it recorded in a simulated session,
        which may be another rig's. They count as confirmed labels."""
        return ()
