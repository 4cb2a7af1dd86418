"""How a clock maps to session time.

Session time is the raw time of one clock, the reference: the host's in a recorded session. Every
other clock is mapped onto it by straight pieces, with a new piece at each step or restart.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.int64]
"""An array of times in nanoseconds."""

UNSYNCHRONISED = "none"
REFERENCE = "reference"
"""The `method` of the clock that session time is taken from."""


@dataclass(frozen=True, kw_only=True)
class Piece:
    """A stretch over which a clock ran steadily, and read `raw_ns` at session time `start_ns`.

    `start_ns` and `end_ns` are the session times of the first and the last evidence. The line also
    holds for the items beyond them, as far as the next piece.
    """

    raw_ns: int
    start_ns: int
    end_ns: int
    drift_ppm: float = 0.0
    """How much faster than session time the clock ran."""
    error_ns: int = 0
    """How far off a mapped time may be, as far as the evidence shows."""
    segment: int = 0
    """Which run of its sensor this was: it rises with each restart."""

    def to_session(self, raw_ns: Times) -> Times:
        # Only the small correction passes through floats, which can't hold an epoch's nanoseconds.
        elapsed_ns = raw_ns - self.raw_ns
        gained_ns = np.rint(elapsed_ns * (self.drift_ppm / (1e6 + self.drift_ppm)))
        session_ns: Times = self.start_ns + elapsed_ns - gained_ns.astype(np.int64)
        return session_ns

    def to_raw(self, session_ns: int) -> int:
        elapsed_ns = session_ns - self.start_ns
        return self.raw_ns + elapsed_ns + round(elapsed_ns * self.drift_ppm / 1e6)

    def step_from(self, previous: "Piece") -> int:
        """How far the clock jumped forward between that piece and this one, in nanoseconds."""
        return self.raw_ns - previous.to_raw(self.start_ns)


@dataclass(frozen=True)
class ClockFit:
    """How one clock maps to session time. Without arguments, that nothing is known of it."""

    method: str = UNSYNCHRONISED
    """The evidence that was used, such as `probes`, `arrivals` or `marks`."""
    pieces: tuple[Piece, ...] = ()
    """In the order in which they happened."""
    doubt: str = field(default="", repr=False)
    """If it has no pieces although there is evidence: why, as a sentence for the user."""

    @classmethod
    def reference(cls) -> Self:
        """The fit of the clock whose raw time is session time."""
        return cls(REFERENCE, (Piece(raw_ns=0, start_ns=0, end_ns=0),))
