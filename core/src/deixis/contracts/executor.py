"""The executor contract."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Generic, Self, TypeVar

from deixis.plugins.part import Part

__all__ = ["Executor", "Outcome", "WorkerLost"]


T = TypeVar("T")


class WorkerLost(ChildProcessError):
    """The error of a task whose worker died each time that it was tried."""


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """How the task at `index` ended: with `value`, or with `error` if it raised."""

    index: int
    value: T | None = None
    error: Exception | None = None

    def result(self) -> T:
        if self.error is not None:
            raise self.error
        return self.value  # type: ignore[return-value]


class Executor(ABC):
    """Built from its options, and entered once for a whole run."""

    def __enter__(self) -> Self:
        return self

    def __exit__(  # noqa: B027
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        """Stops whatever still runs."""

    def check(self, parts: Sequence[Part], paths: Sequence[Path]) -> None:  # noqa: B027
        """Raises `InputError` unless every worker has these parts and sees these paths."""

    @abstractmethod
    def run(self, tasks: Sequence[Callable[[], T]]) -> Iterator[Outcome[T]]:
        """Runs every task, and yields outcomes as they come.

        Tasks can be pickled with cloudpickle and are safe to run twice, so one whose worker dies
        is tried again, a few times. A task that raises doesn't stop the others, and its outcome
        has an error of the same type. A run may follow another.
        """
