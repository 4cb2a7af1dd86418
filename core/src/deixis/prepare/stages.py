"""Prepares one session: synchronise, segment, track, transcribe, then apply its labels.

Each stage is cached by what it reads, in the participant's own part of the cache.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from deixis.contracts.segmenter import Span
from deixis.contracts.sensor import Sensor
from deixis.contracts.synchronizer import ClockFit
from deixis.contracts.transcriber import Transcript
from deixis.kit.cache import Cache
from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.files import read_json, write_bytes, write_json, write_jsonl
from deixis.kit.progress import warn
from deixis.plugins.hooks import Component
from deixis.plugins.part import Part
from deixis.prepare.tracking import Tracking, at_apex
from deixis.prepare.transcription import CachedTranscriber
from deixis.prepare.verification import verify
from deixis.prepare.widening import LOOSE_BOUNDS, widened
from deixis.samples.people import TRACKED
from deixis.sessions.reader import Session
from deixis.study import clocks
from deixis.study.audio import NoAudio, audio_track, speech_ns
from deixis.study.boxes import TRUE_BOXES, TrueBox
from deixis.study.editing import Editor
from deixis.study.interactions import Interaction
from deixis.study.label_types import Label
from deixis.study.labels import LabelFile
from deixis.study.prepared import DERIVED, INTERACTIONS, PEOPLE, TRUTH, WORDS
from deixis.study.timeline import Timeline
from deixis.study.words import HEARD, SessionWords, SpanNs

PREPARED = "prepared"
"""The last stage. Its entry holds this summary, and the files that a `Study` reads."""
SUMMARY = "summary.json"
RESULT = "result.json"
"""All that an entry of `sync` or `segment` holds."""


@dataclass(frozen=True)
class Stages:
    """What is done to every session of a study. It is pickled into each task."""

    parts: Mapping[str, Part]
    """By stage: `sync`, and then as far as is asked for, `segment` and `transcribe`."""
    fingerprints: Mapping[str, str]
    audio: str | None
    cache: Cache
    tracking: Tracking | None = None
    simulators: Mapping[str, Component] = field(default_factory=dict)
    """The simulated sensors, which are asked for their truth, by the digest of their code."""

    def key(self, session: Session, labels: LabelFile) -> str:
        return digest(
            session.digest,
            dict(self.fingerprints),
            self.tracking and self.tracking.key(session),
            self.audio,
            sorted(self.simulators) if session.simulated else None,
            labels.participant,
            labels.digest(),
        )

    def run(self, path: Path, labels: LabelFile) -> str:
        """Leaves an entry of the stage `PREPARED` in the cache, and returns its key.

        The key is made here, as someone may have saved a label while this task waited.
        """
        session = Session(path)
        session.participant = labels.participant  # as the study spells it
        verify(session, self.cache)
        key = self.key(session, labels)
        make = partial(self._prepare, session, labels, labels.read())
        return self.cache.entry(PREPARED, key, make, session.participant).name

    def transcribe(
        self, timeline: Timeline, span_ns: SpanNs, unheard_ns: list[SpanNs]
    ) -> Transcript | None:
        """For bounds that were set since. None if their parts without a transcript are silent."""
        try:
            transcriber = self._transcriber(timeline, [])
            speech = (each for part in unheard_ns for each in speech_ns(transcriber.track, *part))
            if unheard_ns == [span_ns] or any(speech):
                return transcriber.transcripts([span_ns])[span_ns]
        except InputError as error:
            warn(f"The new part of an interaction isn't transcribed. {error}")
        return None

    def _prepare(
        self, session: Session, label_file: LabelFile, labels: Mapping[str, Label], folder: Path
    ) -> None:
        used: list[Path] = []

        def cached(stage: str, given: Any, make: Callable[[], Any]) -> Any:
            key = digest(session.digest, self.fingerprints[stage], given)
            entry = self.cache.entry(
                stage, key, lambda draft: write_jsonl(draft / RESULT, [make()]), session.participant
            )
            used.append(entry)
            return read_json(entry / RESULT)

        described = cached("sync", None, lambda: self._synchronize(session))
        timeline = Timeline(session, clocks.fits(described))
        warnings = [*session.losses, *clocks.unplaced(timeline)]
        derived: list[Interaction] = []
        heard: dict[SpanNs, Transcript] = {}
        if "segment" in self.parts:
            found = cached(
                "segment", (described, session.participant), lambda: self._segment(timeline)
            )
            if not (derived := list(map(Interaction.from_json, found))):
                segmenter = self.parts["segment"].name
                warnings.append(f"{session.path}: the {segmenter} segmenter found no interaction.")
        truth = self._truth(timeline) if session.simulated else []
        labels = labels if "segment" in self.parts else {}
        editor = Editor(timeline, labels, derived, truth)
        track = None
        if self.tracking and self.tracking.key(session):
            track = partial(self.tracking.people, timeline, used=used)
            timeline.people = track(editor.interactions())
        if derived and LOOSE_BOUNDS in self.parts["segment"].component.offers:
            derived = widened(derived, timeline, editor, track)
            editor = Editor(timeline, labels, derived, truth)
        derived = [at_apex(each, timeline, editor.label(each.id)) for each in derived]
        if "transcribe" in self.parts and editor.unedited:
            try:
                heard = self._transcribe(timeline, derived, editor, used)
            except NoAudio as error:
                warnings.append(f"{error} Its transcripts are empty.")
                derived = [replace(e, flags=(*e.flags, "no_audio", "no_speech")) for e in derived]
        editor = Editor(timeline, labels, derived, truth, SessionWords(heard))
        if orphans := editor.orphans:
            warnings.append(
                f"{label_file.path}: {len(orphans)} labels are of interactions or recordings that "
                f"are no longer found, such as {orphans[0]}. They are kept, but not used."
            )

        write_jsonl(folder / INTERACTIONS, (each.to_json() for each in editor.interactions()))
        write_jsonl(folder / DERIVED, (each.to_json() for each in derived))
        people = {
            view: {index: list(seen) for index, seen in frames.items()}
            for view, frames in timeline.people.items()
        }
        write_bytes(folder / PEOPLE, TRACKED.dump_json(people))
        write_bytes(folder / TRUTH, TRUE_BOXES.dump_json(truth))
        write_bytes(folder / WORDS, HEARD.dump_json([*heard.items()]))
        # The folder may move while this entry stays good, so its paths are filled in on reading.
        for path, name in ((label_file.path, "{labels}"), (session.path, "{session}")):
            warnings = [warning.replace(str(path), name) for warning in warnings]
        summary = {"clocks": described, "orphans": orphans, "warnings": warnings}
        sources = [entry.relative_to(self.cache.root).as_posix() for entry in used]
        write_json(folder / SUMMARY, summary | {"count": len(editor.unedited), "sources": sources})

    def _synchronize(self, session: Session) -> dict[str, Any]:
        fits = self.parts["sync"].build().synchronize(session)
        return {clock: clocks.describe(fits.get(clock, ClockFit())) for clock in session.clocks}

    def _truth(self, timeline: Timeline) -> list[TrueBox]:
        rigs = (each.load() for each in self.simulators.values())
        found = (box for rig in rigs for box in getattr(rig, "truth", Sensor.truth)(timeline))
        return sorted(found, key=lambda box: box.time_ns)

    def _segment(self, timeline: Timeline) -> list[dict[str, Any]]:
        spans, session = self.parts["segment"].build().segment(timeline), timeline.session
        return [each.to_json() for each in identified(spans, session.id, session.participant)]

    def _transcribe(
        self, timeline: Timeline, derived: list[Interaction], editor: Editor, used: list[Path]
    ) -> dict[SpanNs, Transcript]:
        transcriber = self._transcriber(timeline, used)
        heard = transcriber.transcripts([(each.start_ns, each.end_ns) for each in derived])
        # Each on its own, so that moving one interaction's bounds changes no other's transcript.
        for span_ns in editor.unheard_ns():
            if span_ns not in heard:
                heard |= transcriber.transcripts([span_ns])
        return heard

    def _transcriber(self, timeline: Timeline, used: list[Path]) -> CachedTranscriber:
        return CachedTranscriber(
            audio_track(timeline, self.audio),
            self.parts["transcribe"],
            self.fingerprints["transcribe"],
            self.cache,
            timeline.session.participant,
            used,
        )


def identified(spans: Iterable[Span], session: str, participant: str) -> list[Interaction]:
    """Names each span `<session>-<raw milliseconds of its start>`."""
    taken: Counter[str] = Counter()
    interactions = []
    for span in spans:
        anchor_ns = span.start_ns if span.anchor_ns is None else span.anchor_ns
        name = f"{session}-{anchor_ns // 1_000_000:09}"
        taken[name] += 1  # a clock that stepped back can show the same time twice
        interactions.append(
            Interaction(
                name if taken[name] == 1 else f"{name}-{taken[name]}",
                session,
                participant,
                int(span.start_ns),
                int(span.end_ns),
                tuple(map(int, span.canonical_ns)),
                flags=tuple(span.flags),
            )
        )
    return interactions
