"""The tiers of an ELAN document, and the record in its header of what was exported."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import NonNegativeInt, TypeAdapter

from deixis.contracts.exporter import Excerpt
from deixis.kit import digest
from deixis.study import Phases
from deixis_exports.elan_gestures import MOMENT_MS, Annotation, gesture_annotations

PROPERTY = "deixis"
PARTS = ("transcript", "words", "perspective", "canonical", "gesture")
"""The tiers besides `interaction`."""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Tiers = dict[str, list[Annotation]]


@dataclass(frozen=True)
class Fingerprint:
    """Shows which parts of an interaction have changed. It holds none of its words."""

    start_ms: int
    end_ms: int
    digests: dict[str, str]
    """By each of `PARTS`."""


@dataclass(frozen=True)
class Exported:
    """The JSON in the header's `PROPERTY`."""

    study: str
    session: str
    zero: NonNegativeInt
    """The place in `Timeline.starts_ns` of the device at whose start the document begins."""
    interactions: dict[str, Fingerprint]


EXPORTED = TypeAdapter(Exported)


def as_xml_text(text: str) -> str:
    return _NOT_XML.sub(" ", text)


def tiers_of(excerpts: Sequence[Excerpt], origin_ns: int) -> Tiers:
    def in_ms(time_ns: int) -> int:
        return max(round((time_ns - origin_ns) / 1e6), 0)

    def annotation(start_ns: int, end_ns: int, text: str) -> Annotation:
        start_ms = in_ms(start_ns)
        return Annotation(start_ms, max(in_ms(end_ns), start_ms + 1), as_xml_text(text))

    def of_gestures(excerpt: Excerpt) -> Iterator[Annotation]:
        for gesture in excerpt.gestures:
            times_ms = [None if ns is None else in_ms(ns) for ns in gesture.times]
            yield from gesture_annotations(Phases(gesture.hand, *times_ms))

    moments_ms = [in_ms(ns) for each in excerpts for ns in each.canonical_ns]
    tiers = {
        "interaction": [annotation(e.start_ns, e.end_ns, e.id) for e in excerpts],
        "transcript": [annotation(e.start_ns, e.end_ns, e.transcript) for e in excerpts],
        "words": [annotation(w.start_ns, w.end_ns, w.text) for e in excerpts for w in e.words],
        "perspective": [annotation(e.start_ns, e.end_ns, e.perspective or "") for e in excerpts],
        "canonical": [Annotation(ms, ms + MOMENT_MS, "canonical") for ms in moments_ms],
        "gesture": [part for each in excerpts for part in of_gestures(each)],
    }
    # Interactions that overlap have some words and gestures in common.
    return {name: sorted({a for a in own if a.text.strip()}) for name, own in tiers.items()}


def fingerprints(tiers: Tiers) -> dict[str, Fingerprint]:
    """By interaction id."""
    return {name: fingerprint(tiers, start, end) for start, end, name in tiers["interaction"]}


def fingerprint(tiers: Tiers, start_ms: int, end_ms: int) -> Fingerprint:
    digests = {}
    for part in PARTS:
        # ELAN trims a text, and turns its line breaks into spaces.
        own = [(*each[:2], each.text.split()) for each in part_of(tiers, part, start_ms, end_ms)]
        digests[part] = digest(own)[:8]
    return Fingerprint(start_ms, end_ms, digests)


def part_of(tiers: Tiers, part: str, start_ms: int, end_ms: int) -> list[Annotation]:
    """The annotations of one tier that belong to the interaction with these bounds."""
    near = [each for each in tiers[part] if each.start_ms <= end_ms and start_ms < each.end_ms]
    if part in ("transcript", "perspective"):  # one for each interaction: the one that fits best
        near = [each for each in near if each.start_ms < end_ms]
        near.sort(key=lambda each: abs(each.start_ms - start_ms) + abs(each.end_ms - end_ms))
        return near[:1]
    if part == "words":
        return [each for each in near if start_ms <= (each.start_ms + each.end_ms) / 2 <= end_ms]
    return [each for each in near if start_ms <= each.start_ms or part == "gesture"]
