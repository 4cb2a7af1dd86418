"""Accepting, rejecting and withholding. Withheld time is freed only when that is asked for."""

from dataclasses import replace
from typing import Literal

from deixis import InputError
from deixis.study import Edit, Label, Moment, Status, without
from deixis_review.changes import StudyChange
from deixis_review.subject import Subject

SHORTEST_REST_NS = 100_000_000


class SetStatus(StudyChange):
    set: Literal["status"]
    value: Status | None
    frees: bool = False
    """Also lifts the withholding of any part that was merged into it, or that it lies over."""

    def labels(self, to: Subject) -> dict[str, Label]:
        own = replace(to.label, status=Edit(self.value) if self.value else None)
        if self.value == "withheld" or to.interaction.status != "withheld":
            return {to.interaction.id: own}
        refuse_lifting_for_others(to)
        if not self.frees:
            return {to.interaction.id: own}
        labels = {to.interaction.id: _freed(own, to)}
        for name, label in to.study.labels(to.interaction.session).items():
            freed = _freed(label, to)
            if name not in labels and freed != label:
                refuse_lifting_for_others(to, name)
                labels[name] = freed
        if self.value is None and labels == {to.interaction.id: to.label}:
            raise InputError("It overlaps a withheld interaction. Take that one's verdict back.")
        return labels


def refuse_lifting_for_others(to: Subject, name: str | None = None) -> None:
    """Settling doesn't lift an annotator's withholding."""
    sets = to.study.sessions[to.interaction.session].labels.sets()
    if to.study.annotator is not None or not sets.has_named(name or to.interaction.id):
        return
    for annotator, label in sets.by_annotator(name or to.interaction.id).items():
        if label.says("withheld"):
            raise InputError(
                f"{annotator} withheld this, and that holds for everyone. They can take it back "
                f'with: deixis review --annotator "{annotator}"'
            )


def _freed(label: Label, to: Subject) -> Label:
    """The label, with what it withholds of the open interaction's time taken out."""
    spans = label.withheld_time
    if label.merged_into and label.says("withheld") and label.span:
        spans += (label.span,)
    rest = tuple(part for span in spans for part in _outside(span, to))
    if rest == spans:
        return label
    return replace(label, withheld_time=rest, status=None if label.merged_into else label.status)


def _outside(span: tuple[Moment, Moment], to: Subject) -> list[tuple[Moment, Moment]]:
    start_ns, end_ns = map(to.timeline.time_of, span)
    if start_ns is None or end_ns is None:
        return []  # it can't be placed, so it withholds the whole session until it is freed
    parts_ns = without([(start_ns, end_ns)], to.span_ns)
    if parts_ns == [(start_ns, end_ns)]:
        return [span]
    return [
        (to.timeline.anchor(first_ns), to.timeline.anchor(last_ns))
        for first_ns, last_ns in parts_ns
        if last_ns - first_ns >= SHORTEST_REST_NS
    ]
