"""Several people's labels of one session: what each of them sees, and which label counts."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from math import ceil
from unicodedata import normalize

from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.study.label_types import Edit, Label

UNNAMED = "unnamed"
"""The annotator of the labels that were made without `--annotator`."""
LONGEST_NAME = 64


def annotator_name(given: str, known: Collection[str] = ()) -> str:
    """The name as it is stored. Names that differ only in case or spacing are one person's."""
    name = " ".join(normalize("NFKC", given).split())
    if not (name and name.isprintable() and len(name) <= LONGEST_NAME):
        raise InputError(f"An annotator's name needs 1 to {LONGEST_NAME} printable characters.")
    return next((each for each in (UNNAMED, *known) if each.casefold() == name.casefold()), name)


def in_share(ids: Collection[str], share: float, seed: int = 0) -> set[str]:
    """A random share, from 0 to 1, of these interactions. It holds every smaller share."""
    shuffled = sorted(ids, key=lambda name: digest("share", seed, name))
    return set(shuffled[: ceil(round(share * len(ids), 6))])


@dataclass(frozen=True)
class LabelSets:
    """Each set is by interaction id."""

    unnamed: dict[str, Label]
    named: dict[str, dict[str, Label]]
    """By annotator, in the order in which they began on this session."""
    settled: dict[str, Label]

    def by_annotator(self, interaction: str) -> dict[str, Label]:
        """The label of each person who has labelled it."""
        sets = {UNNAMED: self.unnamed, **self.named}
        labels = {annotator: own.get(interaction) for annotator, own in sets.items()}
        return {name: label for name, label in labels.items() if label and label.is_by_person}

    def annotators(self) -> list[str]:
        sets = {UNNAMED: self.unnamed, **self.named}
        return [name for name, own in sets.items() if any(e.is_by_person for e in own.values())]

    def has_named(self, interaction: str) -> bool:
        return any(name != UNNAMED for name in self.by_annotator(interaction))

    def shown_to(self, annotator: str | None) -> dict[str, Label]:
        """An annotator's own labels. Without one, the labels that count."""
        if not (self.named or self.settled) and annotator in (None, UNNAMED):
            return dict(self.unnamed)
        counting = {name: self._counting(name) for name in sorted(set().union(*self._sets()))}
        if annotator is None:
            return counting
        own = self._own(annotator)
        return {name: _blind(own.get(name, Label()), label) for name, label in counting.items()}

    def put(self, interaction: str, label: Label, annotator: str | None) -> None:
        """Without an annotator, a label never replaces an annotator's: it settles theirs."""
        if annotator is not None:
            labels, label = self._own(annotator), replace(label, settled=False, settled_over=())
        elif not (self.has_named(interaction) or self._is_settled(interaction)):
            labels = self.unnamed
        elif replace(label, revision=0) == self._unsettled(interaction):
            labels, label = self.settled, Label()  # the settling is undone
        else:
            labels, label = self.settled, replace(label, settled=False)
        revision = labels.get(interaction, Label()).revision + 1
        labels[interaction] = replace(label, revision=revision)

    def _sets(self) -> list[dict[str, Label]]:
        return [self.unnamed, *self.named.values(), self.settled]

    def _own(self, annotator: str) -> dict[str, Label]:
        name = annotator_name(annotator, self.named)
        return self.unnamed if name == UNNAMED else self.named.setdefault(name, {})

    def _is_settled(self, interaction: str) -> bool:
        return not self.settled.get(interaction, Label()).is_empty

    def _counting(self, interaction: str) -> Label:
        revision = sum(each[interaction].revision for each in self._sets() if interaction in each)
        if not self._is_settled(interaction):
            return replace(self._unsettled(interaction), revision=revision)
        label = _as_private_as(self.settled[interaction], self.by_annotator(interaction).values())
        return replace(label, revision=revision, settled=True)

    def _unsettled(self, interaction: str) -> Label:
        """The label of the first annotator who gave a verdict, or else of the first."""
        theirs = sorted(self.by_annotator(interaction).values(), key=lambda each: not each.status)
        first, *others = *theirs, self.unnamed.get(interaction, Label())
        return replace(_as_private_as(_completed(first, others), others), revision=0)


def _completed(label: Label, others: Sequence[Label]) -> Label:
    """With the others' boxes in the views in which it has none, and their perspective."""
    for other in others:
        if other is label or other.recording != label.recording:
            continue
        boxed = {box.frame.stream for box in label.boxes if box.by != "model"}
        for box in other.boxes:
            label = label if box.frame.stream in boxed else label.with_box(box)
        label = replace(label, perspective=label.perspective or other.perspective)
    return label


def _as_private_as(label: Label, others: Iterable[Label]) -> Label:
    """Whatever anyone withheld or marked for blurring holds for all."""
    for other in others:
        spans = other.withheld_time
        if other.says("withheld") and other.status != label.status:
            label = replace(label, status=other.status)
        if other.says("withheld") and other.span and other.span != label.span:
            spans += (other.span,)
        label = replace(
            label,
            withheld_time=tuple(dict.fromkeys(label.withheld_time + spans)),
            blur=tuple(dict.fromkeys(label.blur + other.blur)),
        )
    return label


def _blind(own: Label, counting: Label) -> Label:
    """Of the others' work, an annotator sees only which interactions were added or merged."""
    own = replace(own, merged_into=counting.merged_into or own.merged_into)
    if own.bounds or own.seen or not (counting.added and counting.bounds):
        return own
    found = counting.canonical if counting.canonical and counting.canonical.by == "model" else None
    bounds = Edit(counting.bounds.value, "model")
    return replace(own, added=True, bounds=bounds, canonical=found, recording=counting.recording)
