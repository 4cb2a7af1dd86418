"""The slow work of `live`, done in order on one thread. It never piles up."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from deixis.live.reader import Query
from deixis.voice.sound import joined

MOST_WAITING = 3
"""Finished utterances, besides the job under way. An answer to an older one would come too late."""


class Backlog:
    """Calls `work` with each query, or else `drop` with an utterance for which there is no time."""

    def __init__(self, work: Callable[[Query], None], drop: Callable[[Query], None]) -> None:
        self._work, self._drop = work, drop
        self._worker = ThreadPoolExecutor(1)
        self._jobs: dict[Future[None], Query] = {}
        self._dropped: deque[Query] = deque()

    def add(self, query: Query) -> None:
        """Raises what an earlier job raised. Work ahead of need gives way to anything newer."""
        for job, earlier in list(self._jobs.items()):
            if job.done():
                del self._jobs[job]
                job.result()
            elif earlier.stage != "finished" and job.cancel():
                del self._jobs[job]
        waiting = [job for job in self._jobs if not job.running()]
        is_full = query.stage == "finished" and len(waiting) >= MOST_WAITING
        if is_full and waiting[0].cancel():
            oldest = self._jobs.pop(waiting[0])
            self._dropped.append(replace(oldest, snapshots=(), sound=joined([])))
        self._jobs[self._worker.submit(self._run, query)] = query

    def wait(self) -> None:
        for job in self._jobs:
            job.result()

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _run(self, query: Query) -> None:
        while self._dropped:
            self._drop(self._dropped.popleft())
        self._work(query)
