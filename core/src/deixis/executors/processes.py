"""Worker processes on this machine."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress

import psutil
from loky import ProcessPoolExecutor, cpu_count

from deixis.contracts.executor import Outcome, T
from deixis.executors.backlog import Backlog, perform

THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


class Processes:
    """Each worker is a pool of its own, as a pool fails all its tasks when one process dies.

    A worker starts with its first task, and keeps its imports and models for the next.
    """

    def __init__(self, count: int, *, share_threads: bool) -> None:
        self.count, self._share_threads = count, share_threads
        self._pools: dict[int, ProcessPoolExecutor] = {}
        self._busy: set[int] = set()

    def run(self, backlog: Backlog[T]) -> Iterator[Outcome[T]]:
        running: dict[Future[bytes], tuple[int, int]] = {}
        while backlog:
            idle = sorted(set(range(self.count)) - {worker for worker, _ in running.values()})
            for worker, index, parcel in backlog.deal(idle):
                running[self._submit(worker, parcel)] = worker, index
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, index = running.pop(future)
                self._busy.discard(worker)
                try:
                    backlog.finished(index, future.result())
                except (BrokenExecutor, SystemExit):
                    self._stop(worker)
                    backlog.lost(index)
            yield from backlog.outcomes()

    def close(self) -> None:
        for worker in list(self._pools):
            self._stop(worker)

    def _submit(self, worker: int, parcel: bytes) -> Future[bytes]:
        if worker not in self._pools:
            self._pools[worker] = ProcessPoolExecutor(
                1, initializer=_serve, initargs=(os.getpid(),), env=self._environment()
            )
        try:
            future: Future[bytes] = self._pools[worker].submit(perform, parcel)
        except BrokenExecutor:  # it died while idle
            self._stop(worker)
            return self._submit(worker, parcel)
        self._busy.add(worker)
        return future

    def _stop(self, worker: int) -> None:
        # An idle worker ends by itself, and so frees the semaphores that its libraries made.
        self._pools.pop(worker).shutdown(kill_workers=worker in self._busy)
        self._busy.discard(worker)

    def _environment(self) -> dict[str, str]:
        share = str(max(1, cpu_count() // self.count))
        threads = os.environ.get("OMP_NUM_THREADS") or share
        limited = THREAD_LIMITS if self._share_threads else ()
        return {
            **{name: os.environ.get(name) or threads for name in limited},
            # Workers report in plain lines, as their bars would overwrite each other.
            "TTY_COMPATIBLE": "0",
            # loky would take a loaded model for a leak, and replace the worker.
            "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
        }


def _serve(parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent stops its workers
    threading.Thread(target=_die_with, args=(parent_id,), daemon=True).start()


def _die_with(parent_id: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)
