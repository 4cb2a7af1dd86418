"""Tasks on their way to other processes and back, and their fate when a worker dies.

They travel as bytes, so that what can't be pickled fails its own task and not the transport.
"""

import pickle
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic

import cloudpickle

from deixis.contracts.executor import Outcome, T, WorkerLost
from deixis.kit.progress import warn

ATTEMPTS = 3


class Backlog(Generic[T]):
    """True until every task has been `finished` or given up. `outcomes` hands each over once."""

    def __init__(self, tasks: Sequence[Callable[[], T]]) -> None:
        self._tasks = tasks
        self._waiting = deque(range(len(tasks)))
        self._open = len(self._waiting)
        self._deaths: Counter[int] = Counter()
        self._outcomes: deque[Outcome[T]] = deque()

    def __bool__(self) -> bool:
        return self._open > 0

    def deal(self, idle: Iterable[Any]) -> Iterator[tuple[Any, int, bytes]]:
        """While tasks wait: a worker, a task's index, and what the worker should `perform`."""
        for worker in idle:
            while self._waiting:
                index = self._waiting.popleft()
                try:
                    parcel = cloudpickle.dumps(self._tasks[index])
                except Exception as error:
                    self._outcomes.append(Outcome(index, error=error))
                else:
                    yield worker, index, parcel
                    break

    def finished(self, index: int, answer: bytes) -> None:
        try:
            self._outcomes.append(Outcome(index, *pickle.loads(answer)))
        except Exception as error:
            self._outcomes.append(Outcome(index, error=error))

    def lost(self, index: int) -> None:
        self._deaths[index] += 1
        if self._deaths[index] < ATTEMPTS:
            warn("a worker died. Its task will be tried again.")
            self._waiting.appendleft(index)
        else:
            message = (
                f"{ATTEMPTS} workers died on this task. If they ran out of memory, use fewer "
                "workers or give each more."
            )
            self._outcomes.append(Outcome(index, error=WorkerLost(message)))

    def outcomes(self) -> Iterator[Outcome[T]]:
        while self._outcomes:
            self._open -= 1
            yield self._outcomes.popleft()


def perform(parcel: bytes) -> bytes:
    """Runs on the worker, and answers with a value and an error of which one is None."""
    answer: bytes
    try:
        answer = cloudpickle.dumps((pickle.loads(parcel)(), None))
    except Exception as error:
        trace = traceback.format_exc()
        error.add_note(f"On the worker:\n{trace}")
        try:
            answer = cloudpickle.dumps((None, error))
            pickle.loads(answer)
        except Exception:
            answer = pickle.dumps((None, RuntimeError(trace)))
    return answer
