"""A prepared study: its sessions, and their interactions with people's edits applied."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import takewhile
from pathlib import Path
from threading import RLock
from typing import Any

from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.files import read_jsonl
from deixis.samples.people import TRACKED
from deixis.sessions.reader import Session
from deixis.study import clocks
from deixis.study.annotators import annotator_name
from deixis.study.boxes import TRUE_BOXES, TrueBox
from deixis.study.editing import Editor
from deixis.study.interactions import Interaction
from deixis.study.label_types import Edit, Label
from deixis.study.labels import LabelFile
from deixis.study.participants import Participants
from deixis.study.recording import Recording
from deixis.study.saving import Saving
from deixis.study.timeline import Timeline
from deixis.study.wording import Wording
from deixis.study.words import HEARD, SessionWords, SpanNs
from deixis.voice.transcripts import Transcript, Word

OPEN_SESSIONS = 4
"""How many sessions a study keeps open at once."""
INTERACTIONS = "interactions.jsonl"
DERIVED = "derived.jsonl"
"""The segmenter's interactions, without words or labels."""
WORDS = "words.json"
TRUTH = "truth.json"
PEOPLE = "people.json"


@dataclass(frozen=True)
class FoundSession:
    """All that is kept of a session's manifest, so that memory hardly grows with a study."""

    id: str
    path: Path
    participant: str
    condition: str | None
    environment: str | None
    simulated: bool
    labels: LabelFile
    entry: Path
    """Its folder in the cache. The name changes with the data, the stages and the labels."""


@dataclass(frozen=True)
class PreparedSession(FoundSession):
    """A session whose clocks and interactions have been worked out."""

    clocks: Mapping[str, Any]
    """As sync.json describes them."""
    count: int
    """Of its interactions."""
    orphans: tuple[str, ...]
    """The ids of labels whose interaction is gone."""


class Study:
    """Made by `deixis.prepare.prepare`. `study[id]` is that interaction, with the label that
    counts; after `as_annotator`, with that person's."""

    def __init__(
        self,
        sessions: Iterable[PreparedSession],
        participants: Participants,
        failures: Mapping[Path, str],
        segmented: bool = True,
        transcribe: Callable[[Timeline, SpanNs, list[SpanNs]], Transcript | None] | None = None,
        annotator: str | None = None,
    ) -> None:
        self.annotator = annotator
        self.sessions = {session.id: session for session in sessions}
        self.participants = participants
        self.failures = dict(failures)
        """Why each session that is left out could not be prepared."""
        self.segmented, self._transcribe = segmented, transcribe
        self.timeline = lru_cache(OPEN_SESSIONS)(self._open)
        """`timeline(session_id)`. The last few stay open."""
        self.truth = lru_cache(OPEN_SESSIONS)(self._read_truth)
        """`truth(session_id)`: the boxes that a simulated rig recorded."""
        self._details = lru_cache(OPEN_SESSIONS)(self._read_details)
        self._stored_editor = lru_cache(OPEN_SESSIONS)(self._read_editor)
        self._saving = RLock()
        self._stamps = {name: _stamp(each.labels.path) for name, each in self.sessions.items()}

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
            editors = (self._editor(name, e.labels.read()) for name, e in self.sessions.items())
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
        derived, words = self._details(session)
        found: dict[str, dict[str, Interaction]] = defaultdict(dict)
        for annotator in sets.annotators():
            editor = Editor(self.timeline(session), sets.shown_to(annotator), derived, (), words)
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
        stamp = _stamp(self.sessions[each.session].labels.path)
        editor, span_ns = self._stored_editor(each.session, stamp), (each.start_ns, each.end_ns)
        wording = editor.wording(editor.label(interaction), span_ns) or Wording(span_ns)
        return wording.retyped(Edit(each.transcript), span_ns)  # the file may have changed since

    def transcript(self, session: str, start_ns: int, end_ns: int) -> Transcript:
        """What the transcriber hears in any span of a session, with words in session time."""
        return self._details(session)[1].within((start_ns, end_ns)) or Transcript()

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
            self.timeline.cache_clear()
            self._details.cache_clear()
            self._stored_editor.cache_clear()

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
                self._save(self.sessions[each], own, verbatim)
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

    def _save(self, session: PreparedSession, labels: dict[str, Label], verbatim: bool) -> None:
        recording, stored = Recording(self.timeline(session.id).session), session.labels.read()
        if not verbatim:
            labels = self._completed(session, labels, stored, recording)
        replaced = [
            name for name in labels if recording.replaced_streams(stored.get(name, Label()))
        ]
        session.labels.save(labels, keeping=replaced)
        # Checked afterwards: a withdrawal is recorded first, so one of the two deletes the file.
        if session.participant in self.participants.withdrawals:
            session.labels.path.unlink(missing_ok=True)
            raise InputError(f"{session.participant} has withdrawn from the study.")

    def _completed(
        self,
        session: PreparedSession,
        labels: Mapping[str, Label],
        stored: dict[str, Label],
        recording: Recording,
    ) -> dict[str, Label]:
        before = self._editor(session.id, stored)
        added = {name: label for name, label in labels.items() if name not in before.unedited}
        editor = self._editor(session.id, stored | added) if added else before
        timeline, hear = self.timeline(session.id), self._details(session.id)[1].within
        sets, completed = session.labels.sets(), {}
        for name, label in labels.items():
            if label.merged_into and name not in editor.unedited:
                completed[name] = label
                continue
            if name not in editor.unedited:
                raise InputError(f'The study has no interaction "{name}".')
            derived = editor.unedited[name]
            shown = None if name in added else before.edited(derived)
            saving = Saving(derived, before.label(name), shown, editor, timeline, hear)
            label = saving.completed(label)
            completed[name] = replace(label, recording=label.recording or recording.checksums)
            if sets.has_named(name):
                annotators = tuple(sets.by_annotator(name))
                completed[name] = replace(completed[name], settled=True, settled_over=annotators)
        return completed

    def _refresh(self, session: str, names: Iterable[str] = ()) -> None:
        """`names` are the only ones whose labels have changed, if that is known."""
        file = self.sessions[session].labels
        stamp = _stamp(file.path)
        editor = self._stored_editor(session, stamp)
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
        return self._stamps[session] == _stamp(self.sessions[session].labels.path)

    def _editor(self, session: str, labels: Mapping[str, Label]) -> Editor:
        derived, words = self._details(session)
        truth = self.truth(session) if self.annotator is None else ()
        return Editor(self.timeline(session), labels, derived, truth, words)

    def _read_editor(self, session: str, _stamp: tuple[int, ...]) -> Editor:
        return self._editor(session, self.sessions[session].labels.read())

    @cached_property
    def _by_id(self) -> dict[str, Interaction]:
        return {each.id: each for each in self.interactions}

    def _open(self, session: str) -> Timeline:
        prepared = self.sessions[session]
        people = TRACKED.validate_json((prepared.entry / PEOPLE).read_bytes())
        opened = Session(prepared.path)
        opened.participant = prepared.participant  # as the study spells it
        return Timeline(opened, clocks.fits(prepared.clocks), people)

    def _read_truth(self, session: str) -> list[TrueBox]:
        return TRUE_BOXES.validate_json((self.sessions[session].entry / TRUTH).read_bytes())

    def _read_details(self, session: str) -> tuple[list[Interaction], SessionWords]:
        entry = self.sessions[session].entry
        heard = dict(HEARD.validate_json((entry / WORDS).read_bytes()))
        transcribe = self._transcribe and partial(self._transcribe, self.timeline(session))
        derived = list(map(Interaction.from_json, read_jsonl(entry / DERIVED)))
        lacks_sound = derived and not heard
        return derived, SessionWords(heard, None if lacks_sound else transcribe)


def _reach(each: Interaction) -> tuple[int, int, str | None]:
    """All by which an interaction bears on the others of its session."""
    return each.start_ns, each.end_ns, None if each.status == "accepted" else each.status


def _stamp(file: Path) -> tuple[int, ...]:
    try:
        facts = file.stat()
    except FileNotFoundError:
        return ()
    return facts.st_ino, facts.st_size, facts.st_mtime_ns
