"""Where annotators disagree, and the change that takes one's label as the one that counts."""

from dataclasses import replace
from itertools import combinations
from typing import Literal, NamedTuple

from deixis import InputError
from deixis.study import Interaction, Label, Study, disagreements
from deixis_review.changes import LabelChange
from deixis_review.subject import Subject
from deixis_review.verdicts import refuse_lifting_for_others

Part = Literal["verdict", "box", "perspective", "words", "bounds", "moment", "gesture"]

KEYS_OF: dict[str, tuple[str, ...]] = {
    "verdict": ("status",),
    "box": ("boxes",),
    "perspective": ("perspective",),
    "words": ("transcript", "words"),
    "bounds": ("bounds",),
    "moment": ("canonical", "boxes", "cues"),  # a box or a ray belongs to its frame
    "gesture": ("gestures",),
}
"""The keys of a label that hold each part in which annotators can disagree."""


class Disagreement(NamedTuple):
    parts: list[str]
    theirs: dict[str, Interaction]
    """As each annotator has it."""
    is_settled: bool


class Disagreements:
    """An annotator works blind, so their own study has none."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._known: dict[str, tuple[str, dict[str, Disagreement]]] = {}

    def of(self, interaction: Interaction) -> Disagreement | None:
        session = interaction.session
        if self._study.annotator is not None or not interaction.revision:
            return None
        version = self._study.labels_version(session)
        if session not in self._known or self._known[session][0] != version:
            self._known[session] = version, self._in(session)
        return self._known[session][1].get(interaction.id)

    def is_open(self, interaction: Interaction) -> bool:
        found = self.of(interaction)
        return found is not None and not found.is_settled

    def _in(self, session: str) -> dict[str, Disagreement]:
        try:
            side_by_side = self._study.side_by_side(session)
            labels = self._study.labels(session) if side_by_side else {}
        except InputError:
            return {}  # the page names the damaged file
        found = {}
        for name, theirs in side_by_side.items():
            pairs = combinations(theirs.values(), 2)
            differing = {part for pair in pairs for part in disagreements(*pair)}
            if differing:
                parts = [part for part in KEYS_OF if part in differing]
                is_settled = theirs.keys() <= {*labels[name].settled_over}
                found[name] = Disagreement(parts, theirs, is_settled)
        return found


class Settle(LabelChange):
    """Takes these parts of an annotator's label. A verdict comes with all else that they set."""

    set: Literal["settle"]
    annotator: str
    parts: list[Part]

    def applied(self, to: Subject) -> Label:
        sets = to.study.sessions[to.interaction.session].labels.sets()
        theirs = sets.by_annotator(to.interaction.id).get(self.annotator)
        if to.study.annotator is not None or theirs is None:
            raise InputError(f"There is no label by {self.annotator} to settle this with.")
        keys = {key for part in self.parts for key in KEYS_OF[part]}
        if "verdict" in self.parts:
            keys |= {key for each in KEYS_OF.values() for key in each if getattr(theirs, key)}
        if "verdict" in self.parts and not theirs.says("withheld"):
            refuse_lifting_for_others(to)
        label = replace(to.label, **{key: getattr(theirs, key) for key in keys})
        if to.label.added and not label.bounds:
            raise InputError(f"This was split or merged after {self.annotator} labelled it.")
        if (
            label.bounds != to.label.bounds
            and label.says("accepted")
            and label.status != theirs.status
        ):
            return replace(label, status=None)  # nobody has accepted that span
        return label
