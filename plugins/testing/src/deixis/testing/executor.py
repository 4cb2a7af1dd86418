"""The executor contract as a check."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from deixis.contracts.executor import Executor, Outcome
from deixis.kit.errors import InputError

__all__ = ["check_executor"]


def check_executor(executor: Executor, folder: Path) -> None:
    """Enters a fresh executor. `folder` is an empty one that its workers can see.

    If tasks run in other processes, one of those is killed.
    """
    with executor as entered:
        assert isinstance(entered, Executor), "entering an executor must return it"
        entered.check([], [folder])
        assert not list(entered.run([])), "no tasks must give no outcomes"

        squares = _run(entered, [partial(pow, number, 2) for number in range(5)])
        assert [each.value for each in squares] == [0, 1, 4, 9, 16], (
            "an outcome must carry the value of the task at its index"
        )

        def refuse() -> None:
            raise InputError("one problem", "another")

        before, refused, after = _run(entered, [lambda: "before", refuse, lambda: "after"])
        assert (before.value, after.value) == ("before", "after"), (
            "closures must run, and a task that raises must not stop the others"
        )
        assert isinstance(refused.error, InputError), "a task's error must keep its type"
        assert refused.error.problems == ("one problem", "another"), "an error must keep its words"

        log = partial(_log, folder, os.getpid())
        survivors = _run(entered, [partial(log, name) for name in ("a", "fatal", "b", "c")])
        assert [each.value for each in survivors] == ["a", "fatal", "b", "c"], (
            "a task whose worker dies must be tried again"
        )
        assert all((folder / name).read_text() == "x" for name in "abc"), (
            "a task must run only once unless its own worker dies"
        )


def _run(executor: Executor, tasks: Sequence[Callable[[], Any]]) -> list[Outcome[Any]]:
    try:
        outcomes = sorted(executor.run(tasks), key=lambda outcome: outcome.index)
    except Exception as error:
        raise AssertionError(f"`run` must put errors in outcomes, but raised {error!r}") from error
    assert [each.index for each in outcomes] == list(range(len(tasks))), (
        "every task must have exactly one outcome"
    )
    return outcomes


def _log(folder: Path, caller_id: int, name: str) -> str:
    is_first = not (folder / name).exists()
    with (folder / name).open("a") as file:
        file.write("x")
    if name == "fatal" and is_first and os.getpid() != caller_id:
        os._exit(1)
    return name
