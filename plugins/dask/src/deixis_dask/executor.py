"""Gives each idle worker one task.

A task loads a model and takes every thread or the GPU, so two mustn't share a worker. Left to
place them, the scheduler would fill each worker's threads, and would count a death against all
the tasks queued there.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar
from uuid import uuid4

from distributed import Client, KilledWorker, wait

from deixis import InputError
from deixis.contracts.executor import Executor, Outcome
from deixis.executors import Backlog, perform
from deixis.plugins import Part
from deixis_dask import DaskOptions
from deixis_dask.roster import LOOK_EVERY_S, Roster

T = TypeVar("T")

FETCH_S = 30


class Dask(Executor):
    def __init__(self, options: DaskOptions) -> None:
        self.options = options

    def __enter__(self) -> Self:
        address = self.options.address
        try:
            self._client = Client(address, timeout=self.options.timeout_s, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"executor: no Dask scheduler answers at {address} ({error}). Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from error
        self._roster = Roster(self._client, self.options)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def check(self, parts: Sequence[Part], paths: Sequence[Path]) -> None:
        self._roster.require(parts, paths)

    def run(self, tasks: Sequence[Callable[[], T]]) -> Iterator[Outcome[T]]:
        backlog = Backlog(tasks)
        running: dict[str, tuple[int, Any]] = {}
        try:
            while backlog:
                workers = self._roster.workers()
                for worker, (index, future) in list(running.items()):
                    if _settle(backlog, index, future, worker in workers):
                        del running[worker]
                for worker, index, parcel in backlog.deal(sorted(workers - running.keys())):
                    running[worker] = index, self._submit(worker, parcel)
                yield from backlog.outcomes()
                if running:
                    futures = [future for _, future in running.values()]
                    with suppress(TimeoutError, CancelledError), self._client.as_current():
                        wait(futures, LOOK_EVERY_S, "FIRST_COMPLETED")
        except (OSError, CancelledError) as error:
            raise ConnectionError(
                f"lost the Dask scheduler at {self.options.address} ({error}). What was finished "
                "is kept: start it again and repeat the command."
            ) from error

    def _submit(self, worker: str, parcel: bytes) -> Any:
        # A lambda travels by value, so the scheduler's own machine needn't have Deixis.
        return self._client.submit(
            lambda call: pickle.loads(call)(),
            pickle.dumps(partial(perform, parcel)),
            key=f"deixis-{uuid4().hex}",
            workers=[worker],
        )


def _settle(backlog: Backlog[T], index: int, future: Any, worker_lives: bool) -> bool:
    """Whether the task has left its worker, one way or the other."""
    if not worker_lives:
        backlog.lost(index)
    elif not future.done():
        return False
    else:
        try:
            backlog.finished(index, future.result(FETCH_S))
        except TimeoutError:  # its worker died with the answer, as the next look will show
            return False
        except (KilledWorker, SystemExit):
            backlog.lost(index)
    future.release()
    return True
