"""The order of review, and which interactions and sessions a filter or a search leaves."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Literal

from deixis.cues import names_view
from deixis.study import Interaction, Study
from deixis_review.flags import worded
from deixis_review.subject import whole_sessions

Show = Literal[
    "open", "flagged", "unboxed", "proposed", "accepted", "rejected", "withheld", "all", "sessions"
]
Filter = Callable[[Interaction], bool]

SESSION_FILTERS: dict[Show, Filter] = {
    "open": lambda each: bool(each.flags),
    "flagged": lambda each: bool(each.flags),
    "all": lambda each: bool(each.flags),
    "sessions": lambda _: True,
}


class Worklist:
    """Flagged first, then by session and time. The order doesn't change as flags are settled.

    `views` are those that the spec trains on. Without any, a box in any view will do.
    """

    def __init__(self, study: Study, views: Collection[str] = ()) -> None:
        self._study, self._views = study, views
        self._first = {each.id for each in study.interactions if each.flags}
        self._filters: dict[Show, Filter] = {
            "open": lambda each: (
                each.status is None or (each.status != "rejected" and "box_moved" in each.flags)
            ),
            "flagged": lambda each: bool(each.flags),
            "unboxed": lambda each: each.status != "rejected" and bool(self.unboxed(each)),
            "proposed": lambda each: any(not box.confirmed for box in each.boxes),
            "accepted": lambda each: each.status == "accepted",
            "rejected": lambda each: each.status == "rejected",
            "withheld": lambda each: each.status == "withheld",
            "all": lambda _: True,
        }

    def ids(self, show: Show, search: str = "", keep: str = "") -> list[str]:
        """Those that pass the filter and have every word of `search`, and also `keep`.

        Whole sessions come last.
        """
        words = search.casefold().split()

        def among(entries: Iterable[Interaction], passes: Filter | None) -> list[str]:
            return [
                each.id
                for each in entries
                if (passes and passes(each) and (not words or self._has(each, words)))
                or each.id == keep
            ]

        found = among([*self._study.interactions], self._filters.get(show))
        sessions = among(whole_sessions(self._study).values(), SESSION_FILTERS.get(show))
        return sorted(found, key=lambda name: name not in self._first) + sessions

    def progress(self) -> dict[str, int]:
        """How many have each status; `open` for none."""
        return Counter([each.status or "open" for each in self._study.interactions])

    def unboxed(self, interaction: Interaction) -> str | None:
        """Which box it lacks, in words; None if it lacks none."""
        boxed = [box.view for box in interaction.boxes if box.confirmed]
        if lacking := [v for v in self._views if not any(names_view(v, each) for each in boxed)]:
            return f"No box in {' or '.join(lacking)}"
        return None if boxed else "No box"

    def _has(self, each: Interaction, words: list[str]) -> bool:
        session = self._study.sessions[each.session]
        flags = (*each.flags, *(worded(flag)["title"] for flag in each.flags))
        facts = (each.id, each.participant, session.condition, session.environment, *flags)
        text = " ".join(filter(None, (*facts, each.transcript))).casefold()
        return all(word in text for word in words)
