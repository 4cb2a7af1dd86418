"""Gathers what is wrong with each record, so that one run reports it all."""

from typing import Self

from deixis import InputError


class Faults:
    def __init__(self) -> None:
        self.problems: list[str] = []
        self._where = ""

    def at(self, where: str) -> Self:
        """Notes a fault that a `with` block raises, and carries on after the block."""
        self._where = where
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        if not isinstance(error, (InputError, ValueError)):
            return False
        problems = error.problems if isinstance(error, InputError) else [error]
        self.problems += [f"{self._where}: {problem}" for problem in problems]
        return True

    def raise_any(self) -> None:
        if self.problems:
            raise InputError(*self.problems)
