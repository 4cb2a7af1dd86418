"""The importer contract."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from deixis.contracts.sensor import Details, Device
from deixis.sessions.items import Item, Probe, Restart, VideoFile
from deixis.sessions.reader import Session

__all__ = ["Content", "Imported", "Importer", "Lack"]


@dataclass(frozen=True)
class Lack:
    """What a cut-off or incomplete source is missing, as a sentence for the user."""

    message: str


Content = Item | Probe | VideoFile | Restart | Details | Lack
"""Anything that an importer can give for a device."""


@dataclass(frozen=True)
class Imported:
    """One device found in a source."""

    name: str
    """Made valid, and numbered if the session has it already, unless it `joins`."""
    device: Device
    """A clock with a dot in its name, such as `exo.device`, is another device's."""
    contents: Iterable[Content]
    """Consumed once, before the importer is asked for its next device."""
    joins: bool = False
    """Whether it adds to the session's device of this name, sharing its clocks and their probes.
    A stream then supersedes the one of the same name; if it is empty, it adds its details."""
    chapter_ns: int | None = None
    """If the source is one chapter of a take: when it starts, on the device's clock. A chapter
    that `joins` continues the device's streams, rather than superseding them."""


class Importer(ABC):
    """Built from its options. It only reads its source; `deixis import` does the writing."""

    accepts: ClassVar[str]
    """Completes "NAME reads ...", for the user whose path nobody recognised."""
    generic: ClassVar[bool] = False
    """Whether it is asked only about paths that no other importer recognises."""
    companions: Sequence[str] = ()
    """Set before `read`: the devices that the same command's earlier paths gave."""
    chapters_ns: Mapping[str, tuple[int, int | None]] = {}
    """Set before `read`: for companions that are chapters, when the first of them starts, and
    when the take's next chapter does, if it has one."""

    @abstractmethod
    def recognises(self, path: Path) -> bool:
        """A quick look at an existing file or folder. True for a damaged one of its format too."""

    def depends(self, path: Path) -> bool:
        """Whether this source refers to other files, and so is imported after them."""
        return False

    def rank(self, path: Path) -> int:
        """A command's sources are imported from the lowest rank up, as chapters need."""
        return 0

    @abstractmethod
    def read(self, path: Path, session: Session) -> Iterable[Imported]:
        """`session` has what was recorded or imported before, by this command too.

        Raises `InputError` if nothing can be read; the session then stays as it was.
        """
