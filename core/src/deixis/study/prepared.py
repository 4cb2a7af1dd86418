"""One prepared session: where its results lie in the cache, and reading them as they are needed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from deixis.kit.files import read_jsonl
from deixis.samples.people import TRACKED
from deixis.sessions.reader import Session
from deixis.study import clocks
from deixis.study.boxes import TRUE_BOXES, TrueBox
from deixis.study.editing import Editor
from deixis.study.interactions import Interaction
from deixis.study.label_types import Label
from deixis.study.labels import LabelFile
from deixis.study.timeline import Timeline
from deixis.study.words import HEARD, SessionWords, SpanNs
from deixis.voice.transcripts import Transcript

Transcribe = Callable[[Timeline, SpanNs, list[SpanNs]], Transcript | None]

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


class OpenSession:
    """Each part is read when it is first asked for."""

    def __init__(self, prepared: PreparedSession, transcribe: Transcribe | None) -> None:
        self.prepared, self._transcribe = prepared, transcribe
        self._editor_at = lru_cache(1)(lambda _stamp: self.editor(prepared.labels.read()))

    @cached_property
    def timeline(self) -> Timeline:
        prepared = self.prepared
        people = TRACKED.validate_json((prepared.entry / PEOPLE).read_bytes())
        session = Session(prepared.path)
        session.participant = prepared.participant  # as the study spells it
        return Timeline(session, clocks.fits(prepared.clocks), people)

    @cached_property
    def truth(self) -> list[TrueBox]:
        return TRUE_BOXES.validate_json((self.prepared.entry / TRUTH).read_bytes())

    @cached_property
    def derived(self) -> list[Interaction]:
        return list(map(Interaction.from_json, read_jsonl(self.prepared.entry / DERIVED)))

    @cached_property
    def words(self) -> SessionWords:
        heard = dict(HEARD.validate_json((self.prepared.entry / WORDS).read_bytes()))
        transcribe = self._transcribe and partial(self._transcribe, self.timeline)
        lacks_sound = self.derived and not heard
        return SessionWords(heard, None if lacks_sound else transcribe)

    def editor(self, labels: Mapping[str, Label]) -> Editor:
        """An annotator isn't shown a simulator's truth."""
        truth = self.truth if self.prepared.labels.annotator is None else ()
        return Editor(self.timeline, labels, self.derived, truth, self.words)

    def stored_editor(self) -> Editor:
        """With the labels that are on disk now."""
        return self._editor_at(self.prepared.labels.stamp())
