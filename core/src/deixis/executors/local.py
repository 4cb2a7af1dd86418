"""Runs tasks on this machine: in this process, or in workers."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from deixis.contracts.executor import Executor, Outcome, T
from deixis.executors import LocalOptions
from deixis.executors.backlog import Backlog

if TYPE_CHECKING:
    from deixis.executors.processes import Processes


class Local(Executor):
    def __init__(self, options: LocalOptions) -> None:
        self.options = options
        self._processes: Processes | None = None

    def __exit__(self, *_: object) -> None:
        if self._processes:
            self._processes.close()

    def run(self, tasks: Sequence[Callable[[], T]]) -> Iterator[Outcome[T]]:
        if (count := min(self._most_workers(), len(tasks))) > 1:
            yield from self._workers(count).run(Backlog(tasks))
            return
        for index, task in enumerate(tasks):
            try:
                outcome = Outcome(index, task())
            except Exception as error:
                outcome = Outcome(index, error=error)
            yield outcome

    def _most_workers(self) -> int:
        if self.options.workers != "auto":
            return self.options.workers
        from loky import cpu_count

        return int(cpu_count())

    def _workers(self, count: int) -> "Processes":
        """Those of the last run, unless the cores must be shared out anew."""
        from deixis.executors.processes import Processes

        if self._processes is None or self._processes.count != count:
            self.__exit__()
            self._processes = Processes(count)
        return self._processes
