"""Runs tasks on this machine."""

from collections.abc import Callable, Iterator, Sequence

from deixis.contracts.executor import Executor, Outcome, T
from deixis.plugins.options import Options


class Local(Executor):
    def __init__(self, options: Options) -> None:
        self.options = options

    def run(self, tasks: Sequence[Callable[[], T]]) -> Iterator[Outcome[T]]:
        for index, task in enumerate(tasks):
            try:
                outcome = Outcome(index, task())
            except Exception as error:
                outcome = Outcome(index, error=error)
            yield outcome
