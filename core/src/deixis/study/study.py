"""A prepared study: its sessions, and their interactions with people's edits applied."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from deixis.kit.errors import InputError
from deixis.kit.files import read_jsonl
from deixis.samples.people import TRACKED
from deixis.sessions.reader import Session
from deixis.study import clocks
from deixis.study.boxes import TRUE_BOXES, TrueBox
from deixis.study.editing import Editor
from deixis.study.interactions import Interaction
from deixis.study.labels import Edit, Label, LabelFile
from deixis.study.participants import Participants
from deixis.study.recording import Recording
from deixis.study.timeline import Timeline
from deixis.voice.transcripts import Word

OPEN_SESSIONS = 4
INTERACTIONS = "interactions.jsonl"
DERIVED = "derived.jsonl"
"""The interactions before their labels are applied."""
WORDS = "words.jsonl"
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
    clocks: Mapping[str, Any]
    """As sync.json describes them."""
    count: int
    """Of its interactions."""
    orphans: tuple[str, ...]
    """The ids of labels whose interaction is gone."""


class Study:
    """Made by `deixis.prepare.prepare`. `study[id]` is that interaction."""

    def __init__(
        self,
        sessions: Iterable[PreparedSession],
        participants: Participants,
        failures: Mapping[Path, str],
        segmented: bool = True,
    ) -> None:
        self.sessions = {session.id: session for session in sessions}
        self.participants = participants
        self.failures = failures
        """Why each session that is left out could not be prepared."""
        self.segmented = segmented
        self.timeline = lru_cache(OPEN_SESSIONS)(self._open)
        """`timeline(session_id)`. The last few stay open."""
        self.truth = lru_cache(OPEN_SESSIONS)(self._read_truth)
        """`truth(session_id)`: the boxes that a simulated rig recorded."""
        self._details = lru_cache(OPEN_SESSIONS)(self._read_details)
        self._saving = Lock()

    @property
    def simulated(self) -> bool:
        return any(session.simulated for session in self.sessions.values())

    @property
    def orphans(self) -> list[str]:
        return [name for session in self.sessions.values() for name in session.orphans]

    @cached_property
    def interactions(self) -> list[Interaction]:
        """By session, then by time. Rejected and withheld ones are among them."""
        files = (session.entry / INTERACTIONS for session in self.sessions.values())
        return [Interaction.from_json(row) for file in files for row in read_jsonl(file)]

    def __getitem__(self, interaction: str) -> Interaction:
        if interaction not in self:
            raise InputError(f'The study has no interaction "{interaction}".')
        return self.interactions[self._positions[interaction]]

    def __contains__(self, interaction: str) -> bool:
        return interaction in self._positions

    def words(self, interaction: str) -> list[Word]:
        """The transcriber's words in session time; none once a person has changed the text."""
        current = self[interaction]
        derived, words = self._details(current.session)
        if current.transcript != derived[interaction].transcript:
            return []
        return [Word(*word) for word in words.get(interaction, ())]

    def heard(self, interaction: str) -> str:
        """The transcriber's text, whatever a person has made of it."""
        return self._details(self[interaction].session)[0][interaction].transcript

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
            vars(self).pop("_positions", None)
            self.timeline.cache_clear()
            self._details.cache_clear()

    def labels(self, session: str) -> dict[str, Label]:
        """By interaction id, as they are on disk now, less what is about another recording."""
        recording, labels = Recording(self.timeline(session).session), self.sessions[session].labels
        return {name: recording.applicable(label) for name, label in labels.read().items()}

    def label(self, interaction: str) -> Label:
        """The one of `labels`, or else an empty one."""
        return self.labels(self[interaction].session).get(interaction, Label())

    def save(self, interaction: str, label: Label, *, verbatim: bool = False) -> Interaction:
        """Writes the label at once. Raises `Conflict` unless its revision is the one on disk.

        Accepting also keeps the transcript that was accepted. Any save but one that changes only
        boxes confirms the label for where the interaction is now. `verbatim` does neither, as
        undoing needs.
        """
        self.save_many({interaction: label}, verbatim=verbatim)
        return self[interaction]

    def save_many(self, labels: Mapping[str, Label], *, verbatim: bool = False) -> None:
        """As `save` for each of these interactions, with one write a session."""
        by_session: dict[str, dict[str, Label]] = defaultdict(dict)
        for name, label in labels.items():
            by_session[self[name].session][name] = label
        with self._saving:
            for session, own in by_session.items():
                self._save(self.sessions[session], own, verbatim)
                self._refresh(session, own)

    def refresh(self, interaction: str) -> Interaction:
        """Applies its label as it is on disk now, whoever wrote it."""
        with self._saving:
            self._refresh(self[interaction].session, [interaction])
            return self[interaction]

    def _save(self, session: PreparedSession, labels: dict[str, Label], verbatim: bool) -> None:
        recording, stored = Recording(self.timeline(session.id).session), session.labels.read()
        for name, label in () if verbatim else labels.items():
            old = recording.applicable(stored.get(name, Label()))
            label = self._confirmed(self[name], label, old)
            labels[name] = replace(label, recording=label.recording or recording.checksums)
        replaced = [
            name for name in labels if recording.replaced_streams(stored.get(name, Label()))
        ]
        session.labels.save(labels, keeping=replaced)
        # Checked afterwards: a withdrawal is recorded first, so one of the two deletes the file.
        if session.participant in self.participants.withdrawals:
            session.labels.path.unlink(missing_ok=True)
            raise InputError(f"{session.participant} has withdrawn from the study.")

    def _confirmed(self, current: Interaction, label: Label, old: Label) -> Label:
        timeline = self.timeline(current.session)
        derived = self._details(current.session)[0][current.id]
        only_boxes = label != old and replace(label, boxes=old.boxes) == old
        if label.seen is not None and only_boxes:
            return label
        accepted = label.status if label.status and label.status.value == "accepted" else None
        if accepted and "label_moved" in current.flags and accepted == old.status and label != old:
            # Another edit must not bring back the acceptance of what was here before.
            label, accepted = replace(label, status=None), None
        if accepted and derived.transcript and not label.transcript:
            label = replace(label, transcript=Edit(derived.transcript, accepted.by))
        seen = timeline.anchor(derived.start_ns), timeline.anchor(derived.end_ns)
        return replace(label, seen=seen, recording=None)

    def _refresh(self, session: str, names: Iterable[str]) -> None:
        derived = self._details(session)[0]
        labels = self.sessions[session].labels.read()
        editor = Editor(self.timeline(session), labels, derived.values(), self.truth(session))
        fresh = [editor.edited(derived[name]) for name in names]
        if any("withheld" in (self[each.id].status, each.status) for each in fresh):
            fresh = list(map(editor.edited, derived.values()))  # it reaches all which overlap it
        for each in fresh:
            self.interactions[self._positions[each.id]] = each

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {each.id: position for position, each in enumerate(self.interactions)}

    def _open(self, session: str) -> Timeline:
        prepared = self.sessions[session]
        people = TRACKED.validate_json((prepared.entry / PEOPLE).read_bytes())
        return Timeline(Session(prepared.path), clocks.fits(prepared.clocks), people)

    def _read_truth(self, session: str) -> list[TrueBox]:
        return TRUE_BOXES.validate_json((self.sessions[session].entry / TRUTH).read_bytes())

    def _read_details(self, session: str) -> tuple[dict[str, Interaction], dict[str, Any]]:
        entry = self.sessions[session].entry
        derived = {row["id"]: Interaction.from_json(row) for row in read_jsonl(entry / DERIVED)}
        return derived, dict(read_jsonl(entry / WORDS))
