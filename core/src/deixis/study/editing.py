"""Applies a session's labels to its derived interactions, and flags those that have moved."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from deixis.study.boxes import TrueBox, boxes_of
from deixis.study.flags import RecordingFlags
from deixis.study.interactions import Interaction
from deixis.study.labels import Edit, Label, Moment, Status
from deixis.study.recording import Recording
from deixis.study.timeline import Timeline
from deixis.study.words import SessionWords
from deixis.voice.transcripts import Transcript

MOVED_NS = 100_000_000
"""Synchronising again shifts bounds by less than this; segmenting otherwise, by more."""

SETTLED_BY = {
    "bounds": {"no_start", "no_end", "doubtful_marks", "long_speech"},
    "canonical": {"stray_canonical"},
    "transcript": {"no_audio", "no_speech", "doubtful_transcript"},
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
        self._used_ns = {
            name: self.bounds_ns(each)
            for name, each in derived.items()
            if not (status := self.label(name).status) or status.value != "rejected"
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

    def heard(self, derived: Interaction, label: Label | None = None) -> Transcript:
        """The transcriber's words within its bounds, or within those of `label`."""
        return self._words.within(self.bounds_ns(derived, label)) or Transcript()

    def edited(self, derived: Interaction) -> Interaction:
        label = self.label(derived.id)
        edits, moved = self._standing(derived, label)
        start_ns, end_ns = self.bounds_ns(derived)
        moments_ns = edits["canonical"].value if "canonical" in edits else derived.canonical_ns
        canonical_ns = tuple(sorted({ns for ns in moments_ns if start_ns <= ns <= end_ns}))
        flags, text = list(derived.flags), ""
        if heard := self._words.within((start_ns, end_ns)):
            text = heard.text
            flags += ["no_speech"] * (not text) + ["doubtful_transcript"] * heard.doubtful
        verdict, written = edits.get("status"), edits.get("transcript")
        if verdict and verdict.value == "accepted" and written and written.by == "model":
            edits["transcript"] = replace(written, by=verdict.by)  # for as long as it is accepted
        checked = (name for name, edit in edits.items() if edit.by != "model")
        settled = {flag for name in checked for flag in SETTLED_BY.get(name, ())}
        flags = [flag for flag in flags if flag not in settled] + ["label_moved"] * moved

        def overlaps(span_ns: tuple[float, float]) -> bool:
            shared_ns = min(span_ns[1], end_ns) - max(span_ns[0], start_ns)
            return shared_ns > min(MOVED_NS, (end_ns - start_ns) / 2)

        if derived.id in self._used_ns:
            others = self._used_ns if label.bounds else self._bounded
            flags += ["overlap"] * any(
                overlaps(self._used_ns[n]) for n in others if n != derived.id
            )
        if "status" not in edits:
            flags += ["label_orphaned"] * any(map(overlaps, self._orphaned_ns.values()))
            # The bystander or the mistake is still there, however that time is cut up now.
            for span_ns, status in self._verdicts_ns:
                if overlaps(span_ns):
                    edits["status"] = status

        found = boxes_of(label, canonical_ns, self._timeline, self._truth)
        flags += ["box_moved"] * found.stranded
        if found.true_perspective:
            edits.setdefault("perspective", Edit(found.true_perspective, "simulator"))
        values = {name: edits[name].value for name in edits.keys() - {"bounds", "canonical"}}
        values.setdefault("transcript", text)
        interaction = replace(
            derived,
            start_ns=start_ns,
            end_ns=end_ns,
            canonical_ns=canonical_ns,
            boxes=found.boxes,
            edited_by={name: edit.by for name, edit in edits.items()}
            | ({"cues": "person"} if label.cues else {}),
            revision=label.revision,
            cues=label.cues,
            blur=label.blur,
            **values,
        )
        flags += self._flags.of(interaction)
        return replace(interaction, flags=tuple(dict.fromkeys(flags)))

    def _added(self) -> dict[str, Interaction]:
        session = self._timeline.session
        return {
            name: Interaction(name, session.id, session.participant, *span_ns)
            for name, label in self._labels.items()
            if label.added and (span_ns := self._about(label))
        }

    def _standing(self, derived: Interaction, label: Label) -> tuple[dict[str, Edit[Any]], bool]:
        """The edits that still apply, in session time, and whether the interaction has moved."""
        names = ("status", "transcript", "perspective", "bounds", "canonical")
        edits = {name: edit for name in names if (edit := getattr(label, name))}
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
        moved |= "status" in edits and self._recording.has_unseen_streams(label)
        if moved and label.status and label.status.value == "accepted":
            del edits["status"]  # what was accepted is not what is here now
        return edits, moved

    def _has_moved(self, derived: Interaction, label: Label) -> bool:
        if not (label.bounds or label.seen):
            return False
        was_ns, (start_ns, end_ns) = self._about(label), self.bounds_ns(derived)
        return not was_ns or max(abs(was_ns[0] - start_ns), abs(was_ns[1] - end_ns)) > MOVED_NS

    def _about(self, label: Label) -> tuple[int, int] | None:
        """The span that the label's author had in front of them."""
        moments = label.bounds.value if label.bounds else label.seen
        return self._span_ns(moments) if moments else None

    def _span_ns(self, moments: Iterable[Moment]) -> tuple[int, int] | None:
        start_ns, end_ns = map(self._timeline.time_of, moments)
        if start_ns is None or end_ns is None or end_ns <= start_ns:
            return None
        return start_ns, end_ns
