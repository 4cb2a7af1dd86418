"""The synchronizer contract: a map from each clock to session time."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from deixis.sessions.clocks import REFERENCE, ClockFit, Piece, Times
from deixis.sessions.reader import Session

__all__ = ["REFERENCE", "ClockFit", "Piece", "Synchronizer", "Times"]


class Synchronizer(ABC):
    """Built from its options for each session."""

    @abstractmethod
    def synchronize(self, session: Session) -> Mapping[str, ClockFit]:
        """A fit for each clock that a stream is on, by the clock's name.

        A clock that no evidence ties to the reference gets `ClockFit()`, never a guess.
        """
