"""The exporter contract.

Consent is settled before an exporter is called. A `Release` holds only what may leave the study:
no one without consent, no interaction that was rejected, withheld or (by default) not reviewed,
no time between interactions, no name or other column of the participants file, and no detail of a
device but its calibration. Its frames are already blurred, and its ids and times hold no date.

`deixis.release` does that cutting and blurring. This module names what it hands to an exporter.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from deixis.contracts.executor import Executor
from deixis.kit.progress import counter
from deixis.release.blurred_parts import BlurredPart, blurred_parts
from deixis.release.blurring import blurred_frame
from deixis.release.cuts import Cut, FrameCut, Sound, is_numeric
from deixis.release.dates import study_mark, undated_id
from deixis.release.excerpts import Excerpt, ReleasedSession
from deixis.release.faces import why_faces_stay
from deixis.release.stills import Still, canonical_frames

__all__ = [
    "BlurredPart",
    "Cut",
    "Excerpt",
    "Exporter",
    "FrameCut",
    "Release",
    "ReleasedSession",
    "Sound",
    "Still",
    "blurred_frame",
    "blurred_parts",
    "canonical_frames",
    "is_numeric",
    "study_mark",
    "undated_id",
    "why_faces_stay",
]

T = TypeVar("T")


@dataclass(frozen=True)
class Release:
    """What an exporter may write: the sessions and interactions that passed the guards."""

    name: str
    """The spec's."""
    simulated: bool
    sessions: Sequence[ReleasedSession]
    """At least one."""
    _executor: Executor = field(repr=False)
    study_mark: str = ""
    """Tells this study's exports from another's, and tells nothing else."""
    sections: Sequence[str] = ()
    """Markdown that plugins add to the datasheet, such as the annotators' agreement."""

    @property
    def count(self) -> int:
        """Of interactions."""
        return sum(map(len, self.sessions))

    def map(self, work: Callable[[ReleasedSession], T]) -> list[T]:
        """`work(session)` for each session, on the spec's executor and with progress shown.

        `work` must be fit to pickle and safe to run twice.
        """
        results = {}
        with counter("Exporting interactions", self.count) as advance:
            for outcome in self._executor.run([partial(work, each) for each in self.sessions]):
                results[outcome.index] = outcome.result()
                advance(len(self.sessions[outcome.index]))
        return [results[index] for index in sorted(results)]


class Exporter(ABC):
    """Built from its options before the study is prepared, which is the time to raise
    `InputError` for a program that it needs and can't find."""

    for_labelling: bool = False
    """Whether it also gets the stills and words of the interactions that nobody has reviewed."""
    wants_masks: bool = False
    """Whether it asks stills for their `mask`. The export then stops if no masker can run."""

    def chosen(self, interactions: Collection[str]) -> Collection[str]:
        """Those of the study's interactions that it wants, by id. Fewer of them may leave."""
        return interactions

    @abstractmethod
    def export(self, release: Release, folder: Path) -> None:
        """Fills the empty `folder`, and writes nowhere else.

        The folder is renamed when it is complete, so paths within it must be relative. An
        interaction may lack anything: a transcript, a canonical moment, a box, any stream.
        """
