"""Reads and saves labels so that nobody's edit is overwritten unnoticed."""

from dataclasses import replace
from threading import RLock

from pydantic import TypeAdapter

from deixis import InputError
from deixis.kit import digest
from deixis.study import Conflict, Label, Study, Timeline
from deixis_review.changes import Change, SetStatus
from deixis_review.subject import Subject

_LABEL = TypeAdapter(Label)


def version_of(subject: Subject) -> str:
    """Stands for all that the page shows. An undo brings back the version that was before."""
    return digest(snapshot(subject.label), replace(subject.interaction, revision=0).to_json())


def snapshot(label: Label) -> str:
    """A label as text for the page to keep, since its raw times don't fit JavaScript's numbers."""
    return _LABEL.dump_json(replace(label, revision=0), warnings=False).decode()


class Desk:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._lock = RLock()

    def timeline(self, session: str) -> Timeline:
        """Refuses a session that was deleted meanwhile, so that nothing of it is written again."""
        if session not in self._study.sessions:
            raise InputError(f'The study has no session "{session}".')
        if not self._study.sessions[session].path.is_dir():
            raise InputError(f"The session {session} is gone. Start `deixis review` again.")
        return self._study.timeline(session)

    def read(self, interaction: str) -> Subject:
        """As it is on disk now, whoever wrote it."""
        with self._lock:
            timeline = self.timeline(self._study[interaction].session)
            label = self._study.label(interaction)
            return Subject(self._study.refresh(interaction), label, timeline)

    def change(self, interaction: str, version: str, change: Change) -> Subject:
        """Raises `Conflict` unless `version` is still the interaction's."""
        with self._lock:
            subject = self._unchanged(interaction, version)
            if isinstance(change, SetStatus) and "label_moved" in subject.interaction.flags:
                # The verdict is on what is shown. An edit that no longer fits would void it.
                self._study.save(interaction, subject.as_shown())
                subject = self.read(interaction)
            self._study.save(interaction, change.applied(subject))
            return self.read(interaction)

    def restore(self, interaction: str, version: str, earlier: str) -> Subject:
        """Puts back a `snapshot`, as undo and redo do."""
        with self._lock:
            revision = self._unchanged(interaction, version).label.revision
            label = replace(_LABEL.validate_json(earlier), revision=revision)
            self._study.save(interaction, label, verbatim=True)
            return self.read(interaction)

    def _unchanged(self, interaction: str, version: str) -> Subject:
        subject = self.read(interaction)
        if version_of(subject) != version:
            raise Conflict(interaction, subject.label)
        return subject
