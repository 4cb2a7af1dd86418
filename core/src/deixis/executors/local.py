"""Runs tasks on this machine: in this process, or in workers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import cloudpickle

from deixis.contracts.executor import Executor, Outcome, T
from deixis.executors import LocalOptions
from deixis.executors.backlog import Backlog
from deixis.executors.sizing import Trial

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
        trial = Trial()
        for done, task in enumerate(tasks):
            count = self._worker_count(trial, done, len(tasks) - done)
            if count > 1 and (self.options.workers != "auto" or _can_be_sent(task)):
                for outcome in self._workers(count).run(Backlog(tasks[done:])):
                    yield replace(outcome, index=done + outcome.index)
                return
            try:
                outcome = Outcome(done, task())
            except Exception as error:
                outcome = Outcome(done, error=error)
            yield outcome

    def _worker_count(self, trial: Trial, done: int, left: int) -> int:
        if self.options.workers == "auto":
            return trial.workers(done, left) if done else 1
        return min(self.options.workers, left)

    def _workers(self, count: int) -> "Processes":
        """Those of the last run, unless the cores must be shared out anew."""
        from deixis.executors.processes import Processes

        if self._processes is None or self._processes.count != count:
            self.__exit__()
            # The number of threads changes how sums are rounded, and with `auto` a result mustn't
            # depend on whether workers happened to start.
            self._processes = Processes(count, share_threads=self.options.workers != "auto")
        return self._processes


def _can_be_sent(task: Callable[[], object]) -> bool:
    """A plugin that was made in a script may hold a lock or an open file."""
    try:
        cloudpickle.dumps(task)
    except Exception:  # an object's own pickling can raise anything
        return False
    return True
