"""A prepared study: its sessions, and their interactions with people's edits applied."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path
from threading import RLock

from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.files import read_jsonl
from deixis.study.annotators import annotator_name
from deixis.study.boxes import TrueBox
from deixis.study.editing import Editor
from deixis.study.interactions import Interaction
from deixis.study.label_types import Edit, Label
from deixis.study.participants import Participants
from deixis.study.prepared import INTERACTIONS, OpenSession, PreparedSession, Transcribe
from deixis.study.recording import Recording
from deixis.study.saving import save_labels
from deixis.study.timeline import Timeline
from deixis.study.wording import Wording
from deixis.voice.transcripts import Transcript, Word

OPEN_SESSIONS = 4
"""How many sessions a study keeps open at once."""


class Study:
    """Made by `deixis.prepare.prepare`. `study[id]` is that interaction, with the label that
    counts; after `as_annotator`, with that person's."""

    def __init__(
        self,
        sessions: Iterable[PreparedSession],
        participants: Participants,
        failures: Mapping[Path, str],
        segmented: bool = True,
        transcribe: Transcribe | None = None,
        annotator: str | None = None,
    ) -> None:
        self.annotator = annotator
        self.sessions = {session.id: session for session in sessions}
        self.participants = participants
        self.failures = dict(failures)
        """Why each session that is left out could not be prepared."""
        self.segmented, self._transcribe = segmented, transcribe
        self._opened = lru_cache(OPEN_SESSIONS)(
            lambda session: OpenSession(self.sessions[session], transcribe)
        )
        self._saving = RLock()
        self._stamps = {name: each.labels.stamp() for name, each in self.sessions.items()}

    def timeline(self, session: str) -> Timeline:
        """The last few stay open."""
        return self._opened(session).timeline

    def truth(self, session: str) -> list[TrueBox]:
        """The boxes that a simulated rig recorded."""
        return self._opened(session).truth

    @property
    def simulated(self) -> bool:
        return any(session.simulated for session in self.sessions.values())

    @property
    def orphans(self) -> list[str]:
        return [name for session in self.sessions.values() for name in session.orphans]

    @cached_property
    def interactions(self) -> list[Interaction]:
        """By session, then by time. Rejected and withheld ones are among them."""
        if self.annotator is not None:
            editors = (self._opened(name).stored_editor() for name in self.sessions)
            return [each for editor in editors for each in editor.interactions()]
        files = (session.entry / INTERACTIONS for session in self.sessions.values())
        return [Interaction.from_json(row) for file in files for row in read_jsonl(file)]

    def __getitem__(self, interaction: str) -> Interaction:
        if interaction not in self:
            raise InputError(f'The study has no interaction "{interaction}".')
        return self._by_id[interaction]

    def __contains__(self, interaction: str) -> bool:
        return interaction in self._by_id

    @property
    def annotators(self) -> list[str]:
        """Everyone who has labelled something. Labels without a name are those of `UNNAMED`."""
        names: list[str] = []
        for session in self.sessions.values():
            names += (annotator_name(each, names) for each in session.labels.sets().annotators())
        return list(dict.fromkeys(names))

    def as_annotator(self, name: str) -> "Study":
        """The study as that person sees it: without the others' labels or a simulator's truth.

        What is saved to it becomes that person's label.
        """
        name = annotator_name(name, self.annotators)
        sessions = [
            replace(each, labels=replace(each.labels, annotator=name))
            for each in self.sessions.values()
        ]
        parts = self.participants, self.failures, self.segmented, self._transcribe
        return Study(sessions, *parts, annotator=name)

    def side_by_side(self, session: str) -> dict[str, dict[str, Interaction]]:
        """Each interaction that several people have labelled, as each of them has it."""
        sets = self.sessions[session].labels.sets()
        if not sets.named:
            return {}
        opened = self._opened(session)
        found: dict[str, dict[str, Interaction]] = defaultdict(dict)
        for annotator in sets.annotators():
            labels = sets.shown_to(annotator)
            editor = Editor(opened.timeline, labels, opened.derived, (), opened.words)
            for name, each in editor.unedited.items():
                if editor.label(name).is_by_person:
                    found[name][annotator] = editor.edited(each)
        return {name: theirs for name, theirs in found.items() if len(theirs) > 1}

    def labels_version(self, session: str | None = None) -> str:
        """Changes whenever the study takes in a label that was saved, in one session or in any."""
        return digest(self._stamps[session] if session else [*self._stamps.values()])

    def labelled(self) -> set[str]:
        """The ids of the interactions whose label a person has made or changed."""
        labels = (each for s in self.sessions.values() for each in s.labels.read().items())
        return {name for name, label in labels if label.is_by_person and name in self}

    def words(self, interaction: str) -> list[Word]:
        """In session time. A corrected word has the time of the word that it replaces."""
        each = self[interaction]
        return self.wording(interaction).timed((each.start_ns, each.end_ns))

    def heard(self, interaction: str) -> str:
        """The transcriber's text, whatever a person has made of it."""
        each = self[interaction]
        return self.wording(interaction).heard((each.start_ns, each.end_ns))

    def wording(self, interaction: str) -> Wording:
        """Its words with their corrections, from which `Label.words` can be made."""
        each = self[interaction]
        editor, span_ns = self._opened(each.session).stored_editor(), (each.start_ns, each.end_ns)
        wording = editor.wording(editor.label(interaction), span_ns) or Wording(span_ns)
        return wording.retyped(Edit(each.transcript), span_ns)  # the file may have changed since

    def transcript(self, session: str, start_ns: int, end_ns: int) -> Transcript:
        """What the transcriber hears in any span of a session, with words in session time."""
        return self._opened(session).words.within((start_ns, end_ns)) or Transcript()

    def why_withheld(self, interaction: Interaction) -> str | None:
        """Why it may not be exported or shown to others; None if it may."""
        if reason := self.participants.why_withheld(interaction.participant):
            return reason
        return interaction.status if interaction.status in ("rejected", "withheld") else None

    def reload(self) -> None:
        """Reads consent and withdrawals again, and forgets everyone who has withdrawn since."""
        participants = self.participants.reread()
        with self._saving:
            self.participants, earlier = participants, self.participants
            if participants.withdrawn == earlier.withdrawn:
                return
            gone = {
                s.id for s in self.sessions.values() if participants.has_withdrawn(s.participant)
            }
            self.sessions = {name: s for name, s in self.sessions.items() if name not in gone}
            self.interactions = [each for each in self.interactions if each.session not in gone]
            vars(self).pop("_by_id", None)
            self._opened.cache_clear()

    def labels(self, session: str) -> dict[str, Label]:
        """By interaction id, as they are on disk now, less what is about another recording."""
        recording, labels = Recording(self.timeline(session).session), self.sessions[session].labels
        return {name: recording.applicable(label) for name, label in labels.read().items()}

    def label(self, interaction: str) -> Label:
        """The one of `labels`, or else an empty one."""
        return self.labels(self[interaction].session).get(interaction, Label())

    def save(self, interaction: str, label: Label, *, verbatim: bool = False) -> Interaction:
        """Writes the label at once. Raises `Conflict` unless its revision is the one on disk.

        A label that is accepted, or has bounds or a transcript, also stores its words. Any save but
        one that changes only boxes confirms the label for where the interaction is now. `verbatim`
        does neither, as undoing needs. If annotators have labelled the interaction, and this is
        not one's own study, the label settles theirs.
        """
        self.save_many({interaction: label}, verbatim=verbatim)
        return self[interaction]

    def save_many(
        self, labels: Mapping[str, Label], *, verbatim: bool = False, session: str | None = None
    ) -> None:
        """As `save` for each of these interactions, with one write a session.

        Labels that add interactions need their `session` named.
        """
        by_session: dict[str, dict[str, Label]] = defaultdict(dict)
        for name, label in labels.items():
            by_session[session or self[name].session][name] = label
        with self._saving:
            for each, own in by_session.items():
                is_current = self._is_current(each)
                save_labels(self._opened(each), own, self.participants, verbatim)
                self._refresh(each, own if is_current else ())

    def refresh(self, interaction: str) -> Interaction:
        """Applies its label as it is on disk now, whoever wrote it."""
        with self._saving:
            session = self[interaction].session
            self._refresh(session, [interaction] if self._is_current(session) else ())
            return self[interaction]

    def refresh_all(self) -> None:
        """Applies every label file that has changed. A damaged one is listed in `failures`."""
        with self._saving:
            for session in [each for each in self.sessions.values() if each.path.is_dir()]:
                try:
                    if not self._is_current(session.id):
                        self._refresh(session.id)
                    self.failures.pop(session.path, None)
                except InputError as damage:
                    self.failures[session.path] = str(damage)

    def _refresh(self, session: str, names: Iterable[str] = ()) -> None:
        """`names` are the only ones whose labels have changed, if that is known."""
        stamp = self.sessions[session].labels.stamp()
        editor = self._opened(session).stored_editor()
        places = [at for at, each in enumerate(self.interactions) if each.session == session]
        before = {self.interactions[at].id: self.interactions[at] for at in places}
        fresh = {n: editor.edited(editor.unedited[n]) for n in names if n in editor.unedited}
        is_local = before.keys() == editor.unedited.keys() and all(
            _reach(each) == _reach(before[name]) for name, each in fresh.items()
        )
        after = [*(before | fresh).values()] if fresh and is_local else editor.interactions()
        earlier = {*takewhile(session.__ne__, self.sessions)}
        first = places[0] if places else sum(e.session in earlier for e in self.interactions)
        self.interactions[first : first + len(places)] = after
        self._by_id.update((each.id, each) for each in after)
        for name in before.keys() - editor.unedited.keys():
            self._by_id.pop(name, None)
        self._stamps[session] = stamp

    def _is_current(self, session: str) -> bool:
        return self._stamps[session] == self.sessions[session].labels.stamp()

    @cached_property
    def _by_id(self) -> dict[str, Interaction]:
        return {each.id: each for each in self.interactions}


def _reach(each: Interaction) -> tuple[int, int, str | None]:
    """All by which an interaction bears on the others of its session."""
    return each.start_ns, each.end_ns, None if each.status == "accepted" else each.status
