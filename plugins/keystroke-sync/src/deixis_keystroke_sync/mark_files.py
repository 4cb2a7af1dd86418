"""Turns a file's annotations into marks, and its spans into the bounds of interactions."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from deixis import InputError
from deixis.kit import suggest
from deixis_keystroke_sync import MarksOptions
from deixis_keystroke_sync.annotations import Annotation, read_elan, read_praat
from deixis_keystroke_sync.events import CLAP
from deixis_keystroke_sync.mark_tables import read_text

NAMES = ("start", "end", "canonical", "discard")
MAX_BYTES = 1 << 26
MOMENT_S = 0.1
"""ELAN has no points in time, so a span this short stands for its beginning."""
ALIKE = 0.7
"""A name that shares this much with a mark's is probably a slip in typing it."""


class FileMark(NamedTuple):
    time_s: float
    name: str
    where: str


class MarkFile(NamedTuple):
    marks: list[FileMark]
    """In order of time."""
    unused_tiers: list[str]
    has_spans: bool
    """Whether its starts and ends are the bounds of spans."""


def read_marks(path: Path, options: MarksOptions, device: str) -> MarkFile:
    """What has the name of a mark is that mark. Each other span of one tier is an interaction."""
    marks, tiers, tier = [], dict[str, list[Annotation]](), options.tier
    found = sorted(_annotations(path, device), key=lambda span: span.start_s)
    for span in found:
        name = _mark_name(span.label) or _mark_name(span.tier)
        if name and not (tier and span.tier == tier):
            is_wide = name == "canonical" and span.end_s - span.start_s > MOMENT_S
            time_s = (span.start_s + span.end_s) / 2 if is_wide else span.start_s
            marks.append(FileMark(time_s, name, span.where))
        elif span.start_s == span.end_s:
            marks.append(FileMark(span.start_s, span.label or "unnamed", span.where))
        else:
            tiers.setdefault(span.tier, []).append(span)
    if slips := list(_slips(found, options)):
        raise InputError(*dict.fromkeys(slips))
    has_spans = bool(tier or (tiers and "start" not in {mark.name for mark in marks}))
    if has_spans:
        marks = [*_bounds(tiers.pop(_chosen(path, list(tiers), tier))), *marks]
    if not marks:
        raise InputError(f"{path}: it has no marks.")
    return MarkFile(sorted(marks, key=lambda mark: mark.time_s), list(tiers), has_spans)


def _annotations(path: Path, device: str) -> list[Annotation]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a file of marks may be at most {MAX_BYTES >> 20} MiB.")
    match path.suffix.lower():
        case ".boris":
            raise InputError(
                f"{path}: in BORIS, use Observations > Export events, and give that file."
            )
        case ".eaf":
            return read_elan(path, device)
        case ".textgrid":
            return read_praat(path)
    return read_text(path)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _mark_name(text: str) -> str | None:
    """Letter case and punctuation don't matter."""
    name = " ".join(_words(text))
    return name if name in (*NAMES, CLAP) else None


def _slips(found: list[Annotation], options: MarksOptions) -> Iterator[str]:
    """Names that are nearly a mark's. A `discard` that is passed over keeps what should be out."""
    for span in found:
        is_named = _mark_name(span.label) or _mark_name(span.tier)
        if is_named or span.tier == options.tier or span.label in options.other:
            continue
        if span.start_s == span.end_s:
            meant = get_close_matches(" ".join(_words(span.label)), NAMES, 1, ALIKE)
            meant = meant or [word for word in _words(span.label) if word == "discard"]
        else:  # a span's label is mostly what was said, which may well resemble "end"
            meant = get_close_matches(span.label.lower(), ["discard"], 1, ALIKE + 0.1)
        if meant:
            yield (
                f'{span.where}: "{span.label}" is no mark. Did you mean "{meant[0]}"? Correct it, '
                f"or keep it as another event with `--set 'marks.other=[{span.label}]'`."
            )


def _bounds(spans: list[Annotation]) -> Iterator[FileMark]:
    if overlaps := [b.where for a, b in pairwise(spans) if b.start_s < a.end_s]:
        raise InputError(*(f"{at}: this interaction overlaps the one before." for at in overlaps))
    for span in spans:
        yield FileMark(span.start_s, "start", span.where)
        yield FileMark(span.end_s, "end", span.where)


def _chosen(path: Path, tiers: list[str], tier: str | None) -> str:
    if tier:
        if tier not in tiers:
            raise InputError(f'marks.tier: {path} has no spans of "{tier}". {suggest(tier, tiers)}')
        return tier
    likely = [name for name in tiers if name.lower() in ("interaction", "interactions")] or tiers
    if len(likely) > 1:
        raise InputError(
            f"{path}: which of {', '.join(likely)} are the interactions? Say so, as in "
            f"`--set 'marks.tier={likely[0]}'`."
        )
    return likely[0]
