"""Finds what was edited in an ELAN document, and makes an annotator's labels of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import get_args

from deixis.contracts.transcriber import Word
from deixis.samples import Perspective
from deixis.study import Edit, Label, Moment, Phases, Study, Timeline, plain_words
from deixis_exports.elan_gestures import Annotation, gestures_in
from deixis_exports.elan_tiers import PARTS, Fingerprint, fingerprint, part_of
from deixis_exports.returns.eaf import Document

PERSPECTIVES: dict[str, Perspective] = {name: name for name in get_args(Perspective)}


@dataclass(frozen=True)
class Edited:
    """One interaction. `parts` has the annotations of each tier in which it was edited."""

    exported: Fingerprint
    start_ms: int
    end_ms: int
    parts: dict[str, list[Annotation]]

    @property
    def names(self) -> list[str]:
        return ["bounds", *self.parts] if self.has_moved else list(self.parts)

    @property
    def has_moved(self) -> bool:
        return (self.start_ms, self.end_ms) != (self.exported.start_ms, self.exported.end_ms)

    @property
    def has_grown(self) -> bool:
        return self.start_ms < self.exported.start_ms or self.end_ms > self.exported.end_ms


def structure_faults(document: Document) -> Iterator[str]:
    """Interactions are added, split, merged and rejected on the review page only."""
    counts = Counter(each.text for each in document.tiers["interaction"])
    for name in sorted(counts.keys() | document.exported.interactions.keys()):
        if name not in document.exported.interactions:
            yield f'"{name}" is no exported interaction. Add one with `deixis review`.'
        elif not counts[name]:
            yield f"{name} was deleted or renamed. Restore it, and reject it with `deixis review`."
        elif counts[name] > 1:
            yield f"{name} is there twice. Split an interaction with `deixis review`."


def edited_in(document: Document) -> dict[str, Edited]:
    """By the ids in the document."""
    found = {}
    for start_ms, end_ms, name in document.tiers["interaction"]:
        exported = document.exported.interactions[name]
        at_old_bounds = fingerprint(document.tiers, exported.start_ms, exported.end_ms)
        both_ms = min(start_ms, exported.start_ms), max(end_ms, exported.end_ms)
        at_both = fingerprint(document.tiers, *both_ms)
        parts = {
            part: part_of(document.tiers, part, start_ms, end_ms)
            for part in PARTS
            if {at_old_bounds.digests[part], at_both.digests[part]} != {exported.digests.get(part)}
        }
        edited = Edited(exported, start_ms, end_ms, parts)
        if edited.names:
            found[name] = edited
    return found


@dataclass(frozen=True)
class Clock:
    """From the document's time to the session's, and to the labels'."""

    timeline: Timeline
    origin_ns: int

    def ns(self, time_ms: int) -> int:
        return self.origin_ns + time_ms * 1_000_000

    def moment(self, time_ms: int) -> Moment:
        return self.timeline.anchor(self.ns(time_ms))


def with_edits(label: Label, edited: Edited, clock: Clock, own: Study, name: str) -> Label:
    """Raises `ValueError` for an edit that has no one meaning."""
    parts = edited.parts
    if edited.has_moved:
        if clock.ns(edited.end_ms - 1) > clock.timeline.bounds_ns[1] and edited.has_grown:
            raise ValueError("it ends after the recording does")
        bounds = clock.moment(edited.start_ms), clock.moment(edited.end_ms)
        label = replace(label, bounds=Edit(bounds))
    if edited.has_grown and label.says("accepted"):
        label = replace(label, status=None)  # the export was black and silent there
    if "canonical" in parts:
        moments = tuple(clock.moment(each.start_ms) for each in parts["canonical"])
        label = replace(label, canonical=Edit(moments))
    if "perspective" in parts:
        label = replace(label, perspective=_perspective(parts["perspective"]))
    if "gesture" in parts:
        gestures = tuple(_in_moments(each, clock) for each in gestures_in(parts["gesture"]))
        label = replace(label, gestures=Edit(gestures))
    return _with_words(label, edited, clock, own, name)


def _with_words(label: Label, edited: Edited, clock: Clock, own: Study, name: str) -> Label:
    """The one of the two tiers that wasn't edited follows the other."""
    text = " ".join(each.text for each in edited.parts.get("transcript", ()))
    is_retyped = "transcript" in edited.parts and text.split() != own[name].transcript.split()
    if "words" not in edited.parts:
        return replace(label, transcript=Edit(text)) if is_retyped else label
    words = [Word(w.text, clock.ns(w.start_ms), clock.ns(w.end_ms)) for w in edited.parts["words"]]
    if is_retyped and plain_words(text) != plain_words(" ".join(word.text for word in words)):
        raise ValueError("its transcript and its words were both edited, and now differ")
    span_ns = clock.ns(edited.start_ms), clock.ns(edited.end_ms)
    wording = own.wording(name).retimed(words, span_ns)
    if is_retyped:  # for its capitals and punctuation
        wording = wording.retyped(Edit(text), span_ns)
    return replace(label, words=wording.stored(clock.timeline))


def _perspective(annotations: list[Annotation]) -> Edit[Perspective] | None:
    if not annotations:
        return None
    written = annotations[0].text
    if written.casefold() not in PERSPECTIVES:
        raise ValueError(f'"{written}" is no perspective. Write speaker, robot or neutral')
    return Edit(PERSPECTIVES[written.casefold()])


def _in_moments(gesture: Phases[int], clock: Clock) -> Phases[Moment]:
    return Phases(gesture.hand, *(None if ms is None else clock.moment(ms) for ms in gesture.times))
