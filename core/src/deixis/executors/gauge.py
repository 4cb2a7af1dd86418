"""Learns from the tasks that ran in this process whether workers would pay for the rest."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

WARM_UP_S = 15
"""Up to this much of the first task is put down to imports and loading."""
WORTHWHILE_S = 20
"""Less work than this is done before workers have earned their own imports back."""
ONE_THREAD = 1.25
"""The most CPU time that a one-threaded task takes, for each second on its own thread."""


class Gauge:
    def __init__(self) -> None:
        self._tasks = 0
        self._warm_s = self._process_s = self._thread_s = 0.0

    @contextmanager
    def timing(self) -> Iterator[None]:
        wall_s, process_s, thread_s = time.monotonic(), time.process_time(), time.thread_time()
        yield
        self._warm_s += max(0, time.monotonic() - wall_s - (0 if self._tasks else WARM_UP_S))
        self._process_s += time.process_time() - process_s
        self._thread_s += time.thread_time() - thread_s
        self._tasks += 1

    def workers_for(self, remaining: int) -> int:
        """How many workers should take over; 1 to go on in this process."""
        if self._warm_s * remaining <= WORTHWHILE_S * self._tasks:
            return 1
        # A model that spreads over the cores, or has the GPU, would gain little from copies.
        if self._process_s > ONE_THREAD * self._thread_s or _holds_devices():
            return 1
        import psutil
        from loky import cpu_count

        # Each worker will grow to this process's size, and more while it works.
        fitting = psutil.virtual_memory().available // (2 * psutil.Process().memory_info().rss)
        return max(1, min(int(cpu_count()), int(fitting), remaining))


def _holds_devices() -> bool:
    """Whether this process uses a GPU, or is one rank of a distributed training."""
    torch = sys.modules.get("torch")
    return "LOCAL_RANK" in os.environ or (torch is not None and torch.cuda.is_initialized())
