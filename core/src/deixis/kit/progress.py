"""Results go to standard output; progress and remarks go to standard error."""

import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")

LOG_EVERY_S = 15

# Markup is off so that a transcript or a file name with brackets stays text.
stdout = Console(markup=False, emoji=False, highlight=False)
"""A Rich console for a command's results. It takes no text for markup."""
stderr = Console(stderr=True, markup=False, emoji=False, highlight=False)


def say(message: str) -> None:
    """Tells the user what is going on, on standard error."""
    stderr.print(message, soft_wrap=True)


def warn(message: str) -> None:
    """Warns the user, on standard error."""
    stderr.print(f"Warning: {message}", style="bold yellow", soft_wrap=True)


@contextmanager
def counter(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yields `advance(steps)`, which moves a bar in a terminal and writes a rare line in a log."""
    if stderr.is_terminal:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(description), total=total)
            yield lambda steps: bar.advance(task, steps)
        return

    done, started_s = 0, time.monotonic()
    logged_s = started_s

    def advance(steps: int) -> None:
        nonlocal done, logged_s
        done += steps
        if time.monotonic() - logged_s >= LOG_EVERY_S:
            logged_s = time.monotonic()
            say(f"{description}: {_how_far(done, total, logged_s - started_s)}")

    yield advance


def _how_far(done: int, total: int | None, spent_s: float) -> str:
    if not total:
        return str(done)
    if not 0 < done < total:
        return f"{done} of {total}"
    left = timedelta(seconds=round(spent_s / done * (total - done)))
    return f"{done} of {total}, about {left} left"


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterates over `items` and shows how far it is."""
    with counter(description, len(items) if isinstance(items, Sized) else total) as advance:
        for item in items:
            yield item
            advance(1)
