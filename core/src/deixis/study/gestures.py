"""When a pointing gesture begins, is held and ends. `deixis.cues.gestures_of` finds that."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

Hand = Literal["left", "right"]
"""The speaker's own left or right."""

Time = TypeVar("Time")


@dataclass(frozen=True)
class Phases(Generic[Time]):
    """One pointing gesture. Its times are session times in ns, or in a label `Moment`s.

    The hand leaves its rest at `onset`, stays on the target from `hold_start` to `hold_end`, and
    is back at rest, or on its way to the next target, at `end`. What wasn't seen is None.
    """

    hand: Hand | None = None
    onset: Time | None = None
    hold_start: Time | None = None
    hold_end: Time | None = None
    end: Time | None = None

    @property
    def times(self) -> tuple[Time | None, ...]:
        return self.onset, self.hold_start, self.hold_end, self.end

    def within(self: "Phases[int]", start_ns: int, end_ns: int) -> "Phases[int]":
        """Without the times that lie outside this span."""
        times_ns = (
            ns if ns is not None and start_ns <= ns <= end_ns else None for ns in self.times
        )
        return Phases(self.hand, *times_ns)

    @property
    def seen_times(self) -> list[Time]:
        return [time for time in self.times if time is not None]
