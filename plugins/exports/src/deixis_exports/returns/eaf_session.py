"""Checks an edited ELAN document against its session as that is now, and saves its edits."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Self

from deixis import InputError
from deixis.contracts.exporter import Excerpt, study_mark, undated_id
from deixis.cues import gestures_of
from deixis.study import UNNAMED, Label, Study
from deixis_exports.elan_tiers import fingerprints, tiers_of
from deixis_exports.returns.eaf import Document
from deixis_exports.returns.eaf_edits import Clock, Edited, edited_in, structure_faults, with_edits

SHOWN_PARTS = ("bounds", "transcript", "words", "canonical", "perspective", "gestures")
"""Of a label, those that the document shows."""


@dataclass(frozen=True)
class ReturnedSession:
    """A document that may be imported. `study` has the labels that count, `own` the annotator's."""

    document: Document
    study: Study
    own: Study
    clock: Clock
    ids: dict[str, str]
    """The study's id of each interaction, by the one in the document."""

    @classmethod
    def of(cls, document: Document, study: Study, own: Study, secret: str) -> Self:
        file, exported = document.file, document.exported
        if exported.study != study_mark(secret):
            raise InputError(f"{file} was exported from another study.")
        if exported.session not in study.sessions:
            raise InputError(f'{file}: the study no longer has the session "{exported.session}".')
        if faults := list(structure_faults(document)):
            raise InputError(*(f"{file}: {fault}" for fault in faults))
        timeline = study.timeline(exported.session)
        names = [each.id for each in study.interactions if each.session == exported.session]
        ids = {shown: name for name in names for shown in (name, undated_id(name, secret))}
        starts_ns = list(timeline.starts_ns.values())
        if exported.zero >= len(starts_ns):
            raise InputError(f"{file} is of an older export: the session's devices have changed.")
        return cls(document, study, own, Clock(timeline, starts_ns[exported.zero]), ids)

    @cached_property
    def edits(self) -> dict[str, Edited]:
        """By the study's ids."""
        edited = edited_in(self.document)
        if gone := sorted(edited.keys() - self.ids.keys()):
            raise InputError(f"{self.document.file} is of an older export: {gone[0]} is gone.")
        return {self.ids[shown]: each for shown, each in edited.items()}

    def check_is_current(self) -> None:
        """Another annotator's import of the same export doesn't make it an older one."""
        changed = self._changed_in(self.study)
        if changed and not self._changed_in(self.study.as_annotator(UNNAMED)):
            changed = []
        labels, edits = self.own.labels(self.document.exported.session), self.edits
        changed += [
            name
            for name in self._changed_in(self.own)
            if name in edits and _has_own_parts(labels.get(name, Label()))
        ]
        if changed:
            raise InputError(
                f"{self.document.file} is of an older export, or was imported already: "
                f"{changed[0]} has changed since. Export again, or add --replace to put the "
                "document's edits over the newer labels."
            )

    def check_edits(self) -> None:
        faults = []
        for name, edited in self.edits.items():
            try:
                with_edits(Label(), edited, self.clock, self.study, name)
            except ValueError as fault:
                faults.append(f"{self.document.file}: {name}: {fault}.")
        if faults:
            raise InputError(*faults)

    def save(self) -> None:
        """The annotator went by the exported label, so theirs begins as a copy of it."""
        session, edits = self.document.exported.session, self.edits
        shown = self.study.as_annotator(UNNAMED) if self._changed_in(self.study) else self.study
        exported, labels, copies = shown.labels(session), self.own.labels(session), {}
        for name in edits:
            label, source = labels.get(name, Label()), exported.get(name, Label())
            copy = replace(label, **{part: getattr(source, part) for part in SHOWN_PARTS})
            if copy != label and not _has_own_parts(label):
                copies[name] = copy
        self.own.save_many(copies)

        labels = self.own.labels(session)
        self.own.save_many(
            {
                name: with_edits(labels.get(name, Label()), edited, self.clock, self.own, name)
                for name, edited in edits.items()
            }
        )

    def outvoted(self) -> list[str]:
        """Once they are saved, the edited interactions for which another label still counts."""
        session = self.document.exported.session
        counting, own, shown = (
            self.study.labels(session),
            self.own.labels(session),
            attrgetter(*SHOWN_PARTS),
        )
        return [name for name in self.edits if shown(counting[name]) != shown(own[name])]

    def _changed_in(self, study: Study) -> list[str]:
        """The interactions that an export of these labels would show otherwise."""
        exported = self.document.exported.interactions
        present = [shown for shown in exported if shown in self.ids and self.ids[shown] in study]
        excerpts = [self._excerpt(study, shown) for shown in present]
        now = fingerprints(tiers_of(excerpts, self.clock.origin_ns))
        return [self.ids.get(name, name) for name in exported if now.get(name) != exported[name]]

    def _excerpt(self, study: Study, shown: str) -> Excerpt:
        each = study[self.ids[shown]]
        gestures = gestures_of(self.clock.timeline, each)
        return Excerpt(
            shown,
            each.start_ns,
            each.end_ns,
            each.canonical_ns,
            each.transcript,
            study.words(each.id),
            each.perspective,
            each.accepted,
            each.edited_by,
            stills=(),
            frames=(),
            sounds=(),
            readings=(),
            gestures=[gesture.within(each.start_ns, each.end_ns) for gesture in gestures],
        )


def _has_own_parts(label: Label) -> bool:
    edits = (label.bounds, label.transcript, label.canonical, label.perspective, label.gestures)
    return any(edit and edit.by == "person" for edit in edits)
