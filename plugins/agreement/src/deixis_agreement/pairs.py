"""The interactions that two annotators have both labelled."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

from deixis.study import Interaction, Study, disagreements

Both = tuple[Interaction, Interaction]
"""One interaction, as the first annotator has it and as the second does."""


@dataclass(frozen=True)
class Pair:
    annotators: tuple[str, str]
    shared: list[Both]

    @property
    def disagreeing(self) -> dict[str, list[str]]:
        """What differs, by the id of each interaction in which anything does."""
        found = {both[0].id: disagreements(*both) for both in self.shared}
        return {name: parts for name, parts in found.items() if parts}


def pairs_in(study: Study, sessions: Collection[str]) -> list[Pair]:
    """Every pair, also those with nothing in common. Settling a disagreement changes none."""
    annotators = study.annotators
    if len(annotators) < 2:
        return []
    labelled = {name: _labelled_by(study.as_annotator(name), sessions) for name in annotators}
    pairs = []
    for first, second in combinations(annotators, 2):
        ours, theirs = labelled[first], labelled[second]
        shared = [(ours[name], theirs[name]) for name in ours if name in theirs]
        pairs.append(Pair((first, second), shared))
    return pairs


def _labelled_by(own: Study, sessions: Collection[str]) -> dict[str, Interaction]:
    labelled = own.labelled()
    return {
        each.id: each
        for each in own.interactions
        if each.id in labelled and each.session in sessions
    }
