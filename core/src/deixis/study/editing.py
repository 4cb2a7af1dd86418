"""Applies a session's labels to its derived interactions, and flags those that have moved."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from deixis.study.alignment import same_words
from deixis.study.boxes import TrueBox, boxes_of
from deixis.study.flags import RecordingFlags
from deixis.study.gestures import Phases
from deixis.study.interactions import Interaction
from deixis.study.label_types import EDITS, Edit, Label, Moment, Status
from deixis.study.rays import corrected_rays
from deixis.study.recording import Recording
from deixis.study.timeline import Timeline
from deixis.study.wording import Wording
from deixis.study.words import SessionWords, SpanNs

MOVED_NS = 100_000_000
"""Synchronising again shifts bounds by less than this; segmenting otherwise, by more."""

SETTLED_BY = {
    "bounds": {"no_start", "no_end", "doubtful_marks", "long_speech"},
    "canonical": {"stray_canonical"},
    "transcript": {"no_audio", "no_speech", "doubtful_transcript"},
    "gestures": {"no_gesture"},
}


class Editor:
    """`found` holds the segmenter's interactions. A label of any other id is an orphan, unless
    it adds that interaction."""

    def __init__(
        self,
        timeline: Timeline,
        labels: Mapping[str, Label],
        found: Collection[Interaction],
        truth: Sequence[TrueBox] = (),
        words: SessionWords | None = None,
    ) -> None:
        self._timeline, self._flags = timeline, RecordingFlags(timeline)
        self._truth, self._words = truth, words or SessionWords({})
        self._recording = recording = Recording(timeline.session)
        self._labels = {name: recording.applicable(label) for name, label in labels.items()}
        merged = {name for name in labels if self.label(self.label(name).merged_into or "").added}
        derived = self._added() | {each.id: each for each in found}
        self.unedited = derived = {name: e for name, e in derived.items() if name not in merged}
        """The session's interactions by id, before any other edit than adding and merging."""
        self.orphans = sorted(
            name
            for name, label in labels.items()
            if not (name in derived or name in merged or label.is_empty)
            or recording.replaced_streams(label)
        )
        # A label that can no longer be placed could be about any interaction of its session.
        self._orphaned_ns = {
            name: self._about(labels[name]) or (-inf, inf) for name in self.orphans
        }
        spans_ns: dict[Status, list[tuple[tuple[float, float], Edit[Status]]]] = defaultdict(list)
        for name, label in self._labels.items():
            if (status := label.status) is None or status.value == "accepted":
                continue
            span_ns: tuple[float, float] | None = self._about(label)
            if status.value == "withheld":
                span_ns = span_ns or self._orphaned_ns.get(name)
            elif name in merged or (name in derived and not self._has_moved(derived[name], label)):
                continue  # a rejection that is in its place says nothing of its neighbours
            spans_ns[status.value] += [(span_ns, status)] if span_ns else []
        self._verdicts_ns = spans_ns["rejected"] + spans_ns["withheld"]
        self._withheld_ns = [
            self._span_ns(span) or (-inf, inf)
            for label in self._labels.values()
            for span in label.withheld_time
        ]
        self._used_ns = {
            name: self.bounds_ns(each)
            for name, each in derived.items()
            if not self.label(name).says("rejected")
        }
        self._bounded = [name for name in self._used_ns if self.label(name).bounds]

    def interactions(self) -> list[Interaction]:
        """In order of their start."""
        return sorted(map(self.edited, self.unedited.values()), key=lambda each: each.start_ns)

    def label(self, interaction: str) -> Label:
        """As far as it is about this recording."""
        return self._labels.get(interaction, Label())

    def bounds_ns(self, derived: Interaction, label: Label | None = None) -> tuple[int, int]:
        """The bounds that were set, if they still make sense; else the segmenter's."""
        bounds = (label or self.label(derived.id)).bounds
        return (bounds and self._span_ns(bounds.value)) or (derived.start_ns, derived.end_ns)

    def unheard_ns(self) -> list[SpanNs]:
        """The bounds of each interaction whose label doesn't hold its words."""
        unheard = (each for name, each in self.unedited.items() if not self.label(name).words)
        return [self.bounds_ns(each) for each in unheard]

    def wording(self, label: Label, span_ns: SpanNs) -> Wording | None:
        """The words that a label shows within these bounds; None if there can't be any."""
        wording = Wording.read(label.words, self._timeline) if label.words else None
        if wording is None and (heard := self._words.within(span_ns)):
            wording = Wording.heard_in(span_ns, heard)
        if label.transcript:
            return (wording or Wording(span_ns)).retyped(label.transcript, span_ns)
        return wording

    def edited(self, derived: Interaction) -> Interaction:
        label = self.label(derived.id)
        edits, moved = self._standing(derived, label)
        start_ns, end_ns = span_ns = self.bounds_ns(derived)
        moments_ns = edits["canonical"].value if "canonical" in edits else derived.canonical_ns
        canonical_ns = tuple(sorted({ns for ns in moments_ns if start_ns <= ns <= end_ns}))
        text, flags = self._speech(label, span_ns)
        flags = self._unsettled([*derived.flags, *flags], edits) + ["label_moved"] * moved
        if label.transcript:
            edits["transcript"] = text
        flags += self._with_neighbours(derived.id, span_ns, edits)

        current = [b for b in label.boxes if b.text is None or same_words(b.text, text.value)]
        found = boxes_of(
            replace(label, boxes=tuple(current)), canonical_ns, self._timeline, self._truth
        )
        flags += ["box_moved"] * found.stranded
        if found.true_perspective:
            edits.setdefault("perspective", Edit(found.true_perspective, "simulator"))
        rays = corrected_rays(label, canonical_ns, self._timeline)
        flags += ["ray_moved"] * rays.stranded
        if rays.shown:
            flags = [flag for flag in flags if flag != "no_gesture"]
        edited_by = {name: edit.by for name, edit in edits.items()}
        if rays.shown or any(cue.speaker_px for cue in label.cues):
            edited_by["cues"] = "person"

        names = edits.keys() & {"status", "perspective", "gestures"}
        interaction = replace(
            derived,
            start_ns=start_ns,
            end_ns=end_ns,
            canonical_ns=canonical_ns,
            transcript=text.value,
            boxes=found.boxes,
            edited_by=edited_by,
            revision=label.revision,
            cues=label.cues,
            blur=label.blur,
            **{name: edits[name].value for name in names},
        )
        flags += self._flags.of(interaction)
        return replace(interaction, flags=tuple(dict.fromkeys(flags)))

    def _speech(self, label: Label, span_ns: SpanNs) -> tuple[Edit[str], list[str]]:
        """Its text, and the flags of that."""
        wording = self.wording(label, span_ns)
        if wording is None:
            return Edit("", "model"), []
        # A text that is the transcriber's own is no person's, whoever stored it.
        text = wording.text(span_ns)
        if label.transcript:
            text = replace(text, value=label.transcript.value)
        flags = [] if text.value else ["no_speech"]
        if wording.doubtful and (text.value or not wording.words):
            flags.append("doubtful_transcript")
        return text, flags

    @staticmethod
    def _unsettled(flags: list[str], edits: Mapping[str, Edit[Any]]) -> list[str]:
        """Less those of the parts that a person has set, or whose text they have accepted."""
        checked = {name for name, edit in edits.items() if edit.by != "model"}
        if "status" in checked and edits["status"].value == "accepted" and "transcript" in edits:
            checked |= {"transcript"} if edits["transcript"].value else set()
        settled = {flag for name in checked for flag in SETTLED_BY.get(name, ())}
        return [flag for flag in flags if flag not in settled]

    def _with_neighbours(
        self, name: str, span_ns: SpanNs, edits: dict[str, Edit[Any]]
    ) -> list[str]:
        """Gives `edits` the verdict of its time, and returns the flags of what it overlaps."""

        def overlaps(other_ns: tuple[float, float]) -> bool:
            shared_ns = min(other_ns[1], span_ns[1]) - max(other_ns[0], span_ns[0])
            return shared_ns > min(MOVED_NS, (span_ns[1] - span_ns[0]) / 2)

        flags = []
        others = self._used_ns if self.label(name).bounds else self._bounded
        if name in self._used_ns and any(overlaps(self._used_ns[n]) for n in others if n != name):
            flags.append("overlap")
        if "status" not in edits:
            flags += ["label_orphaned"] * any(map(overlaps, self._orphaned_ns.values()))
            # The bystander or the mistake is still there, however that time is cut up now.
            for other_ns, status in self._verdicts_ns:
                if overlaps(other_ns):
                    edits["status"] = status
        if any(map(overlaps, self._withheld_ns)):
            edits["status"] = Edit("withheld")
        return flags

    def _added(self) -> dict[str, Interaction]:
        session = self._timeline.session
        return {
            name: Interaction(name, session.id, session.participant, *span_ns)
            for name, label in self._labels.items()
            if label.added and (span_ns := self._about(label))
        }

    def _standing(self, derived: Interaction, label: Label) -> tuple[dict[str, Edit[Any]], bool]:
        """The edits that still apply, in session time, and whether the interaction has moved."""
        edits = {name: getattr(label, name) for name in EDITS if getattr(label, name)}
        start_ns, end_ns = self.bounds_ns(derived)
        if moved := self._has_moved(derived, label):
            edits.pop("bounds", None)
        if label.canonical:
            found = [self._timeline.time_of(moment) for moment in label.canonical.value]
            # A frame on the very edge may fall just outside it when its clock is fitted again.
            kept = [
                min(max(ns, start_ns), end_ns)
                for ns in found
                if ns is not None and start_ns - MOVED_NS <= ns <= end_ns + MOVED_NS
            ]
            edits["canonical"] = Edit(kept, label.canonical.by)
            moved |= len(kept) < len(found)
        if label.gestures:
            edits["gestures"] = Edit(self._placed(label.gestures.value), label.gestures.by)
        moved |= "status" in edits and self._recording.has_unseen_streams(label)
        if moved and label.says("accepted"):
            del edits["status"]  # what was accepted is not what is here now
        return edits, moved

    def _has_moved(self, derived: Interaction, label: Label) -> bool:
        if not (label.bounds or label.seen):
            return False
        was_ns, (start_ns, end_ns) = self._about(label), self.bounds_ns(derived)
        return not was_ns or max(abs(was_ns[0] - start_ns), abs(was_ns[1] - end_ns)) > MOVED_NS

    def _about(self, label: Label) -> tuple[int, int] | None:
        """The span that the label's author had in front of them."""
        return self._span_ns(label.span) if label.span else None

    def _placed(self, gestures: Iterable[Phases[Moment]]) -> tuple[Phases[int], ...]:
        def time_of(moment: Moment | None) -> int | None:
            return self._timeline.time_of(moment) if moment else None

        return tuple(Phases(each.hand, *map(time_of, each.times)) for each in gestures)

    def _span_ns(self, moments: Iterable[Moment]) -> tuple[int, int] | None:
        start_ns, end_ns = map(self._timeline.time_of, moments)
        if start_ns is None or end_ns is None or end_ns <= start_ns:
            return None
        return start_ns, end_ns
