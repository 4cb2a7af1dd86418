"""The order of review, and which interactions and sessions a filter or a search leaves."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Literal

from deixis.cues import names_view
from deixis.sessions import Session
from deixis.study import Interaction, Study
from deixis_review.flags import worded
from deixis_review.settling import Disagreements
from deixis_review.subject import whole_sessions

Show = Literal[
    "open",
    "flagged",
    "unboxed",
    "proposed",
    "disagreements",
    "accepted",
    "rejected",
    "withheld",
    "all",
    "sessions",
]
Filter = Callable[[Interaction], bool]

LEFT_BEHIND = {"box_moved", "ray_moved"}
SESSION_FILTERS: dict[Show, Filter] = {
    "open": lambda each: bool(each.flags),
    "flagged": lambda each: bool(each.flags),
    "all": lambda each: bool(each.flags),
    "sessions": lambda _: True,
}


class Worklist:
    """Flagged first, then by session and time. The order doesn't change as flags are settled.

    `views` are those that the spec trains on. Without any, a box in any view will do. `skipped`
    are the interactions outside an annotator's share.
    """

    def __init__(
        self, study: Study, views: Collection[str] = (), skipped: Collection[str] = ()
    ) -> None:
        self._study, self._views, self._skipped = study, views, skipped
        self._needed_views = cache(self._views_in)
        self.disagreements = Disagreements(study)
        self._first = {each.id for each in study.interactions if each.flags}
        self._filters: dict[Show, Filter] = {
            "open": lambda each: (
                each.status is None
                or (each.status != "rejected" and not LEFT_BEHIND.isdisjoint(each.flags))
            ),
            "flagged": lambda each: bool(each.flags),
            "unboxed": lambda each: each.status != "rejected" and bool(self.unboxed(each)),
            "proposed": lambda each: any(not box.confirmed for box in each.boxes),
            "disagreements": self.disagreements.is_open,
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
        sessions = [*self._study.sessions.values()]
        names = {name.casefold() for each in sessions for name in (each.id, each.participant)}

        def among(entries: Iterable[Interaction], passes: Filter | None) -> list[str]:
            return [
                each.id
                for each in entries
                if (passes and passes(each) and (not words or self._has(each, words, names)))
                or each.id == keep
            ]

        found = among(self._interactions(), self._filters.get(show))
        passes = None if self._skipped else SESSION_FILTERS.get(show)
        whole = among(whole_sessions(self._study).values(), passes)
        return sorted(found, key=lambda name: name not in self._first) + whole

    def progress(self) -> dict[str, int]:
        """How many have each status; `open` for none."""
        return Counter(each.status or "open" for each in self._interactions())

    def unboxed(self, interaction: Interaction) -> str | None:
        """Which box it lacks, in words; None if it lacks none."""
        boxed = [box.view for box in interaction.boxes if box.confirmed]
        needed = self._needed_views(interaction.session)
        lacking = [view for view in needed if not any(names_view(view, each) for each in boxed)]
        if lacking:
            return f"No box in {' or '.join(lacking)}"
        return None if boxed else "No box"

    def _interactions(self) -> list[Interaction]:
        return [each for each in [*self._study.interactions] if each.id not in self._skipped]

    def _views_in(self, session: str) -> list[str]:
        videos = Session(self._study.sessions[session].path).of_kind("video") if self._views else ()
        return [view for view in self._views if any(names_view(view, e.name) for e in videos)]

    def _has(self, each: Interaction, words: list[str], names: Collection[str]) -> bool:
        """One of the `names` of participants and sessions is found only whole: P1 isn't P10."""
        session = self._study.sessions[each.session]
        flags = (*each.flags, *(worded(flag)["title"] for flag in each.flags))
        facts = (each.id, each.session, each.participant, session.condition, session.environment)
        text = " ".join(filter(None, (*facts, *flags, each.transcript))).casefold()
        return all(word in (text.split() if word in names else text) for word in words)
