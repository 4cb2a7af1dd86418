"""What the page is told about an interaction or a session. Times are session times in ms."""

from dataclasses import asdict
from typing import Any

from deixis import InputError
from deixis.kit import digest
from deixis.study import Interaction, Phases, select
from deixis_review.desk import version_of
from deixis_review.flags import worded
from deixis_review.settling import Disagreement
from deixis_review.subject import Subject
from deixis_review.worklist import Worklist

MARGIN_NS = 1_500_000_000
"""How much is shown before the start and after the end, so that a bound can be moved outward."""


def row(interaction: Interaction, worklist: Worklist) -> dict[str, Any]:
    """Its line in the list."""
    names = ("id", "session", "participant", "transcript", "status")
    disagreement = worklist.disagreements.of(interaction)
    return {name: getattr(interaction, name) for name in names} | {
        "unsettled": disagreement.parts if disagreement and not disagreement.is_settled else [],
        "flags": [*map(worded, interaction.flags)],
        "unboxed": worklist.unboxed(interaction),
    }


def cues_in(subject: Subject, view: str, index: int) -> dict[str, Any]:
    """What is drawn on one frame, beside its box."""
    seen, correction = subject.cues().at(view, index), subject.correction(view, index)
    is_canonical = index in subject.canonical_frames(view)
    people_px, speaker_px = subject.people_px(view, index) if is_canonical else ([], None)
    return asdict(seen.cues) | {
        "lacks": seen.lacks,
        "people": [{"box_px": each, "speaks": each == speaker_px} for each in people_px],
        "drawn": correction.ray_px,
    }


def sheet(subject: Subject, worklist: Worklist) -> dict[str, Any]:
    interaction, study = subject.interaction, subject.study
    session = study.sessions[interaction.session]
    span_ns = interaction.start_ns - MARGIN_NS, interaction.end_ns + MARGIN_NS
    views = [stream.name for stream in subject.timeline.session.of_kind("video")]
    return row(interaction, worklist) | {
        "version": version_of(subject),
        "marks": digest(repr(interaction.cues), interaction.canonical_ns),
        "condition": session.condition,
        "environment": session.environment,
        "unreleased": study.participants.why_withheld(interaction.participant),
        "excluded": _why_excluded(subject),
        "recording_ms": [ns / 1e6 for ns in subject.timeline.bounds_ns],
        "interactions": [*map(_outline, subject.session_interactions())],
        "perspective": interaction.perspective,
        "edited_by": dict(interaction.edited_by),
        "transcript_origin": interaction.origin("transcript"),
        "span_ms": [ns / 1e6 for ns in span_ns],
        "start_ms": interaction.start_ns / 1e6,
        "end_ms": interaction.end_ns / 1e6,
        "opening_ms": _opening_ns(subject) / 1e6,
        "moments_ms": [ns / 1e6 for ns in interaction.canonical_ns],
        "words": [
            {"text": word.text, "start_ms": word.start_ns / 1e6, "end_ms": word.end_ns / 1e6}
            for word in (study.words(interaction.id) if interaction.id in study else ())
        ],
        "gestures": [*map(_gesture, subject.gestures())],
        "disagreement": _disagreement(worklist.disagreements.of(interaction)),
        "views": [_view(subject, view, span_ns) for view in views],
    }


def _gesture(gesture: Phases[int]) -> dict[str, Any]:
    times_ms = [None if ns is None else ns / 1e6 for ns in gesture.times]
    return {"hand": gesture.hand, "times_ms": times_ms}


def _disagreement(found: Disagreement | None) -> dict[str, Any] | None:
    if found is None:
        return None
    labels = [
        _outline(each)
        | {
            "annotator": annotator,
            "transcript": each.transcript,
            "perspective": each.perspective,
            "moments_ms": [ns / 1e6 for ns in each.canonical_ns],
            "boxes": [asdict(box) for box in each.boxes if box.confirmed],
            "gestures": None if each.gestures is None else [*map(_gesture, each.gestures)],
        }
        for annotator, each in found.theirs.items()
    ]
    return {"parts": found.parts, "settled": found.is_settled, "labels": labels}


def _opening_ns(subject: Subject) -> int:
    """An interaction's canonical moment, a session's first unassigned speech, or the middle."""
    interaction = subject.interaction
    speech_ns = () if interaction.id in subject.study else subject.stray_speech_ns()
    middles_ns = (sum(each) // 2 for each in (*speech_ns, subject.span_ns))
    return (*interaction.canonical_ns, *middles_ns)[0]


def _why_excluded(subject: Subject) -> str | None:
    """What would keep it out of an export, other than its verdict and its participant's consent."""
    if subject.interaction.id not in subject.study or subject.study.why_withheld(
        subject.interaction
    ):
        return None
    reasons = select(subject.study, unreviewed=True, only=subject.interaction.id).interactions
    return next((f"Exports leave out interactions {why}." for why in reasons), None)


def _outline(each: Interaction) -> dict[str, Any]:
    span = {"start_ms": each.start_ns / 1e6, "end_ms": each.end_ns / 1e6}
    return {"id": each.id, "status": each.status, "transcript": each.transcript[:80], **span}


def _view(subject: Subject, view: str, span_ns: tuple[int, int]) -> dict[str, Any]:
    track = subject.timeline[view]
    try:
        indices = track.between(*span_ns)
        frames = {"indices": indices.tolist(), "times_ms": (track.times_ns[indices] / 1e6).tolist()}
        canonical = subject.canonical_frames(view)
    except InputError as damage:  # the other views can still be reviewed
        frames = {"indices": [], "times_ms": [], "problem": str(damage)}
        canonical = [None] * len(subject.interaction.canonical_ns)
    stills = [None if index is None else _still(subject, view, index) for index in canonical]
    blur = [region.box_px for region in subject.interaction.blur if region.view == view]
    return {"name": view, **frames, "stills": stills, "blur": blur}


def _still(subject: Subject, view: str, index: int) -> dict[str, Any]:
    """A canonical frame: its box, or else the stored ones and a ray that one might confirm."""
    ray = subject.ray_left_behind(view, index)
    still: dict[str, Any] = {"index": index, "box": None, "offers": [], "ray": ray and ray.ray_px}
    for box in subject.interaction.boxes:
        if (box.view, box.index) == (view, index):
            found = {"box_px": box.box_px, "by": box.by, "source": box.source, "origin": box.origin}
            still |= {"box": found} if box.confirmed else {"offers": [found]}
    drawn = still["box"] and still["box"]["by"] == "person"
    if not drawn and (earlier := subject.left_behind(view, index)):
        offer = {"box_px": earlier.box_px, "by": earlier.by, "source": earlier.source}
        still |= {"box": None, "offers": [offer, *still["offers"]]}
    return still
