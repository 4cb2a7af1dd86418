"""Reads and saves labels so that nobody's edit is overwritten unnoticed, and each can be undone."""

from dataclasses import replace
from functools import lru_cache
from threading import RLock
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, TypeAdapter

from deixis import InputError
from deixis.kit import digest
from deixis.study import OPEN_SESSIONS, Conflict, Label, Study
from deixis_review.changes import SetGestures, SetMoment, SetPerspective, SetTranscript
from deixis_review.footage import Footage
from deixis_review.marks import SetBlur, SetBox, SetRay, SetSpeaker
from deixis_review.repairs import Add, Merge, SetBound, Split
from deixis_review.settling import Settle
from deixis_review.subject import Subject, whole_sessions
from deixis_review.verdicts import SetStatus

Change = Annotated[
    (SetStatus | SetTranscript | SetPerspective | SetMoment | SetGestures | Settle)
    | (SetBox | SetRay | SetSpeaker | SetBlur)
    | (SetBound | Split | Merge | Add),
    Field(discriminator="set"),
]

_LABEL = TypeAdapter(Label)


class Reversal(BaseModel):
    """Takes a change back. The page keeps it as text, as raw times don't fit its numbers."""

    session: str
    labels: dict[str, Label]
    expected: dict[str, str]
    """A digest of each label as the change left it."""
    opens: tuple[str, str]
    """The interaction to show afterwards, and the one that the change showed."""


class SaveResult(NamedTuple):
    subject: Subject
    """The one to show now."""
    reversal: Reversal | None
    """None if nothing changed."""
    added: list[str]
    removed: list[str]
    labels_versions: tuple[str, str]
    """The study's, before and after. By them the page tells its own edits from other people's."""


class _State(NamedTuple):
    """Of one session."""

    labels: dict[str, Label]
    ids: set[str]
    labels_version: str


def version_of(subject: Subject) -> str:
    """Stands for all that the page shows. An undo brings back the version that was before."""
    return digest(_digest(subject.label), replace(subject.interaction, revision=0).to_json())


def _digest(label: Label) -> str:
    return digest(_LABEL.dump_json(replace(label, revision=0), warnings=False).decode())


class Desk:
    def __init__(self, study: Study, audio: str | None = None) -> None:
        self._study, self._audio = study, audio
        self._lock = RLock()
        self._opened = lru_cache(OPEN_SESSIONS)(Footage)

    def footage(self, session: str) -> Footage:
        """Refuses a session that was deleted meanwhile, so that nothing of it is written again."""
        if session not in self._study.sessions:
            raise InputError(f'The study has no session "{session}".')
        if not self._study.sessions[session].path.is_dir():
            raise InputError(f"The session {session} is gone. Start `deixis review` again.")
        return self._opened(self._study.timeline(session), self._audio)

    def read(self, name: str) -> Subject:
        """An interaction or a session as it is on disk now, whoever wrote it."""
        with self._lock:
            if name in self._study.sessions:
                self._study.refresh_all()
                return self.glance(name)
            known, label = self.glance(name), self._study.label(name)
            return replace(known, interaction=self._study.refresh(name), label=label)

    def glance(self, name: str) -> Subject:
        """As it was last read, and without its label. It is quick enough for every frame."""
        if name in self._study.sessions:
            start_ns, end_ns = self.footage(name).timeline.bounds_ns
            known = replace(whole_sessions(self._study)[name], start_ns=start_ns, end_ns=end_ns)
        else:
            known = self._study[name]
        return Subject(known, Label(), self.footage(known.session), self._study)

    def change(self, interaction: str, version: str, change: Change) -> SaveResult:
        """Raises `Conflict` unless `version` is still the interaction's."""
        with self._lock:
            subject = self.read(interaction)
            if interaction not in self._study and not isinstance(change, Add):
                raise InputError("This is a whole session. Add an interaction first, with E.")
            if version_of(subject) != version:
                raise Conflict(interaction, subject.label)
            before = self._state(session := subject.interaction.session)
            if isinstance(change, SetStatus) and "label_moved" in subject.interaction.flags:
                # The verdict is on what is shown. An edit that no longer fits would void it.
                self._study.save(interaction, subject.as_shown())
                subject = self.read(interaction)
            labels = change.labels(subject)
            self._study.save_many(labels, session=session)
            return self._outcome(session, [*labels], before, (interaction, next(iter(labels))))

    def reverse(self, reversal: Reversal) -> SaveResult:
        """Raises `Conflict` if one of its labels has been changed since."""
        with self._lock:
            self.footage(session := reversal.session)
            before, labels = self._state(session), {}
            for name, label in reversal.labels.items():
                now = before.labels.get(name, Label())
                if _digest(now) != reversal.expected.get(name):
                    raise Conflict(name, now)
                labels[name] = replace(label, revision=now.revision)
            self._study.save_many(labels, verbatim=True, session=session)
            return self._outcome(session, [*labels], before, reversal.opens[::-1])

    def _state(self, session: str) -> _State:
        ids = {each.id for each in self._study.interactions if each.session == session}
        return _State(self._study.labels(session), ids, self._study.labels_version())

    def _outcome(
        self, session: str, names: list[str], before: _State, opens: tuple[str, str]
    ) -> SaveResult:
        after = self._state(session)
        earlier = {name: before.labels.get(name, Label()) for name in names}
        expected = {name: _digest(after.labels[name]) for name in names}
        reversal = Reversal(session=session, labels=earlier, expected=expected, opens=opens)
        has_changed = any(_digest(earlier[name]) != expected[name] for name in names)
        return SaveResult(
            self.read(opens[1] if opens[1] in after.ids else session),
            reversal if has_changed else None,
            sorted(after.ids - before.ids),
            sorted(before.ids - after.ids),
            (before.labels_version, after.labels_version),
        )
