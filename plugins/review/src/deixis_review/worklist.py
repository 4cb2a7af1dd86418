"""The order of review, and which interactions a filter or a search leaves."""

from collections import Counter
from collections.abc import Callable
from typing import Literal

from deixis.study import Interaction, Study

Show = Literal["open", "flagged", "unboxed", "proposed", "accepted", "rejected", "withheld", "all"]

FILTERS: dict[Show, Callable[[Interaction], bool]] = {
    "open": lambda each: (
        each.status is None or (each.status != "rejected" and "box_moved" in each.flags)
    ),
    "flagged": lambda each: bool(each.flags),
    "unboxed": lambda each: each.status != "rejected" and not has_box(each),
    "proposed": lambda each: any(not box.confirmed for box in each.boxes),
    "accepted": lambda each: each.status == "accepted",
    "rejected": lambda each: each.status == "rejected",
    "withheld": lambda each: each.status == "withheld",
    "all": lambda _: True,
}


def has_box(interaction: Interaction) -> bool:
    return any(box.confirmed for box in interaction.boxes)


class Worklist:
    """Flagged first, then by session and time. The order doesn't change as flags are settled."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._order = [e.id for e in sorted(study.interactions, key=lambda each: not each.flags)]

    def ids(self, show: Show, search: str = "", keep: str = "") -> list[str]:
        """Those that pass the filter and have every word of `search`, and also `keep`."""
        passes, words = FILTERS[show], search.casefold().split()
        return [
            each.id
            for each in (self._study[name] for name in self._order if name in self._study)
            if (passes(each) and (not words or self._has(each, words))) or each.id == keep
        ]

    def progress(self) -> dict[str, int]:
        """How many have each status; `open` for none."""
        return Counter([each.status or "open" for each in self._study.interactions])

    def _has(self, each: Interaction, words: list[str]) -> bool:
        session = self._study.sessions[each.session]
        facts = (each.id, each.participant, session.condition, session.environment, *each.flags)
        text = " ".join(filter(None, (*facts, each.transcript))).casefold()
        return all(word in text for word in words)
