"""The segmenter contract."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from deixis.study.timeline import Timeline

__all__ = ["Segmenter", "Span"]


@dataclass(frozen=True)
class Span:
    """One interaction as a segmenter found it, in session time."""

    start_ns: int
    end_ns: int
    canonical_ns: tuple[int, ...] = ()
    """The moments at which the object is pointed to or looked at: in order, within the span."""
    flags: tuple[str, ...] = ()
    """What a person should check, such as `no_end`. An empty `canonical_ns` is flagged for you."""
    anchor_ns: int | None = None
    """The raw time of what began it, on the stream that it was found in. The id is made from it,
    so it must not depend on the synchronizer. Left open, it is `start_ns`."""


class Segmenter(ABC):
    """Built from its options for each session."""

    @abstractmethod
    def segment(self, timeline: Timeline) -> Iterable[Span]:
        """The session's interactions, in order and without overlap. A doubtful one is flagged.

        There may be none: a recorder can be killed before the first one.
        """

    def delegate(self, timeline: Timeline) -> str | None:
        """The name of another segmenter, if that one cuts this session in its place."""
        return None
