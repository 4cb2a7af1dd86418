"""Gathers what is wrong with each record, so that one run reports it all."""

from collections.abc import Iterator
from contextlib import contextmanager

from deixis import InputError


class Faults:
    def __init__(self) -> None:
        self.problems: list[str] = []

    @contextmanager
    def at(self, where: str) -> Iterator[None]:
        """Notes a fault that the block raises, and carries on after the block."""
        try:
            yield
        except InputError as error:
            self.problems += [f"{where}: {problem}" for problem in error.problems]
        except ValueError as error:
            self.problems.append(f"{where}: {error}")

    def raise_any(self) -> None:
        if self.problems:
            raise InputError(*self.problems)
