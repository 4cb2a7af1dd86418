"""Faults in what the user gave us. They end a command with a message and exit code 2."""

from collections.abc import Iterable
from difflib import get_close_matches

SHOWN_PROBLEMS = 30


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
