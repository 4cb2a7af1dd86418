"""Faults in what the user gave us. They end a command with a message and exit code 2."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

SHOWN_PROBLEMS = 30
"""The most problems that one error message lists."""
SHOWN_CHARACTERS = 80

Location = tuple[str | int, ...]
"""The keys and indices that lead to a value."""


class InputError(Exception):
    """One or more problems, each naming what was wrong, where, and what to do."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        shown = list(self.problems[:SHOWN_PROBLEMS])
        if hidden := len(self.problems) - len(shown):
            shown.append(f"... and {hidden} more.")
        return "\n".join(shown)


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_lowercase = {candidate.lower(): candidate for candidate in sorted(known)}
    if near := get_close_matches(name.lower(), by_lowercase, n=1):
        return f'Did you mean "{by_lowercase[near[0]]}"?'
    if not by_lowercase:
        return "There are none to choose from."
    return f"Choose from: {', '.join(by_lowercase.values())}."


def dotted(location: Location) -> str:
    return ".".join(map(str, location))


def problems_of(error: ValidationError, prefix: str = "") -> Iterator[str]:
    """Each of pydantic's findings as `<prefix><key>: <sentence>`, for an `InputError`."""
    for problem in error.errors():
        yield f"{prefix}{dotted(problem['loc']) or 'the top level'}: {worded(problem)}"


def worded(problem: ErrorDetails) -> str:
    """One of pydantic's findings, in words for someone who doesn't know Python."""
    kind, given = problem["type"], problem["input"]
    message = problem["msg"].removeprefix("Value error, ")
    if kind == "missing":
        return "this key is required."
    if kind in ("extra_forbidden", "unexpected_keyword_argument"):
        return "no such key."
    if kind in ("model_type", "dataclass_type"):
        message = "Input should be a mapping"
    if message.startswith("Input should "):
        expected = message.removeprefix("Input ").split(", unable")[0]
        message = f"{expected}, not {given!r:.{SHOWN_CHARACTERS}}"
        if kind == "string_type" and isinstance(given, int | float):
            message += ". Put it in quotes"
    return message if message.endswith((".", "?", ")")) else f"{message}."
