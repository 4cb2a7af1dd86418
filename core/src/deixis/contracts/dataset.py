"""The dataset contract."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deixis.kit.cache import Cache
from deixis.samples import Picture, Sample, Split
from deixis.samples.pictures import read_picture
from deixis.samples.splits import split_of
from deixis.study.study import Study

__all__ = ["Dataset", "Sources", "split_of"]


@dataclass(frozen=True)
class Sources:
    """What a dataset may draw on. `study` is there if its component `needs=("sessions",)`."""

    cache: Cache
    study: Study | None = None

    def picture(self, path: Path) -> Picture:
        """Raises `InputError` for a missing or corrupt image."""
        return read_picture(path, self.cache)


class Dataset(ABC):
    """Built from its options. Its component `offers` either `"boxes"` or `"choices"`."""

    official_splits: bool = False
    """Whether the splits are a benchmark's own: overlap is then reported, but not refused."""

    @abstractmethod
    def samples(self, sources: Sources) -> Iterable[Sample]:
        """Every sample, with unique ids and in the same order each time.

        Raises one `InputError` that lists every faulty row; none is dropped in silence.
        """

    def split_of(self, participant: str) -> Split:
        """Where this participant's samples go. A study's exports carry the same splits."""
        return split_of(participant)

    def submission(self, samples: Sequence[Sample], choices: Sequence[int]) -> Any:
        """The chosen options as the JSON that the benchmark's server takes, if it has one."""
        return None
