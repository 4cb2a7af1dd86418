"""Applies labels to a derived interaction, and flags what a person should look at."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from math import inf
from typing import Any

from deixis.contracts.synchronizer import ClockFit
from deixis.samples import Box
from deixis.study.interactions import FrameBox, Interaction
from deixis.study.labels import Edit, Label, Moment
from deixis.study.timeline import Timeline

MOVED_NS = 100_000_000
"""Synchronising again shifts bounds by less than this; segmenting otherwise, by more."""
DOUBTFUL_ERROR_NS = 50_000_000
STEP_NS = 10_000_000
"""A smaller discontinuity between two pieces changes no frame worth a flag."""
TRUTH_REACH_NS = 1_000_000_000

SETTLED_BY = {
    "bounds": {"no_start", "no_end"},
    "canonical": {"stray_canonical"},
    "transcript": {"no_audio", "no_speech", "doubtful_transcript"},
}


def bounds_of(derived: Interaction, label: Label, timeline: Timeline) -> tuple[int, int]:
    """The bounds that were set, if they still make sense; else the segmenter's."""
    edited_ns = _span_ns(label.bounds.value, timeline) if label.bounds else None
    return edited_ns or (derived.start_ns, derived.end_ns)


def edited(derived: Interaction, labels: Mapping[str, Label], timeline: Timeline) -> Interaction:
    """`labels` holds the interaction's own label, if it has one, and its session's orphans."""
    label = labels.get(derived.id, Label())
    edits, moved = _standing(derived, label, timeline)
    start_ns, end_ns = bounds_of(derived, label, timeline)
    values = {name: edit.value for name, edit in edits.items()}
    moments_ns = values.get("canonical", derived.canonical_ns)
    canonical_ns = tuple(sorted({ns for ns in moments_ns if start_ns <= ns <= end_ns}))
    settled = {flag for name in edits for flag in SETTLED_BY.get(name, ())}
    flags = [flag for flag in derived.flags if flag not in settled] + ["label_moved"] * moved

    orphans = [
        other
        for name, other in labels.items()
        if name != derived.id and _overlaps(other, start_ns, end_ns, timeline)
    ]
    if orphans and "status" not in edits:
        flags.append("label_orphaned")
        # The bystander is still in the picture, whatever the interaction is called now.
        for orphan in orphans:
            if orphan.status and orphan.status.value == "withheld":
                edits["status"] = orphan.status

    frames = [
        (track.name, index, moment_ns)
        for track in timeline.of_kind("video")
        for moment_ns in canonical_ns
        if (index := track.nearest(moment_ns)) is not None
    ]
    boxes = {}
    for box, perspective in _simulated_truth(frames, start_ns, end_ns, timeline):
        boxes[box.view, box.canonical_ns] = box
        if perspective:
            edits.setdefault("perspective", Edit(perspective, "simulator"))
    drawn = list(_drawn(label, frames, timeline))
    boxes |= {(box.view, box.canonical_ns): box for box in drawn if box.confirmed}
    for box in drawn:
        boxes.setdefault((box.view, box.canonical_ns), box)
    flags += ["box_moved"] * _has_stranded_box(label, drawn, canonical_ns, timeline)

    interaction = replace(
        derived,
        start_ns=start_ns,
        end_ns=end_ns,
        canonical_ns=canonical_ns,
        boxes=tuple(boxes.values()),
        edited_by={name: edit.by for name, edit in edits.items()},
        revision=label.revision,
        **{name: edits[name].value for name in edits.keys() - {"bounds", "canonical"}},
    )
    flags += _lacks(interaction, timeline)
    return replace(interaction, flags=tuple(dict.fromkeys(flags)))


def _standing(
    derived: Interaction, label: Label, timeline: Timeline
) -> tuple[dict[str, Edit[Any]], bool]:
    """The edits that still apply, in session time, and whether the interaction has moved."""
    names = ("status", "transcript", "perspective", "bounds", "canonical")
    edits = {name: edit for name in names if (edit := getattr(label, name))}
    moved = False
    if label.bounds:
        if moved := _span_ns(label.bounds.value, timeline) is None:
            del edits["bounds"]
    elif label.seen:
        seen_ns = _span_ns(label.seen, timeline)
        moved = seen_ns is None or (
            max(abs(seen_ns[0] - derived.start_ns), abs(seen_ns[1] - derived.end_ns)) > MOVED_NS
        )
    if label.canonical:
        start_ns, end_ns = bounds_of(derived, label, timeline)
        found = [timeline.time_of(moment) for moment in label.canonical.value]
        # A frame on the very edge may fall just outside it when its clock is fitted again.
        kept = [
            min(max(ns, start_ns), end_ns)
            for ns in found
            if ns is not None and start_ns - MOVED_NS <= ns <= end_ns + MOVED_NS
        ]
        edits["canonical"] = Edit(kept, label.canonical.by)
        moved |= len(kept) < len(found)
    if moved and label.status and label.status.value == "accepted":
        del edits["status"]  # what was accepted is not what is here now
    return edits, moved


def _span_ns(moments: Iterable[Moment], timeline: Timeline) -> tuple[int, int] | None:
    start_ns, end_ns = map(timeline.time_of, moments)
    return None if start_ns is None or end_ns is None or end_ns < start_ns else (start_ns, end_ns)


def _overlaps(label: Label, start_ns: int, end_ns: int, timeline: Timeline) -> bool:
    moments = label.bounds.value if label.bounds else label.seen
    span_ns = _span_ns(moments, timeline) if moments else None
    # A label that can no longer be placed could be about any interaction of its session.
    return span_ns is None or (span_ns[0] < end_ns and start_ns < span_ns[1])


def _drawn(
    label: Label, frames: list[tuple[str, int, int]], timeline: Timeline
) -> Iterator[FrameBox]:
    for box in label.boxes:
        for view, index, moment_ns in frames:
            if timeline[view].moment(index) == box.frame:
                yield FrameBox(view, index, moment_ns, Box(*box.box_px), box.by)


def _has_stranded_box(
    label: Label, drawn: list[FrameBox], canonical_ns: tuple[int, ...], timeline: Timeline
) -> bool:
    """Whether someone's box is on a frame that is no longer canonical, and wasn't drawn again."""
    confirmed = [box for box in drawn if box.confirmed]
    attached = {timeline[box.view].moment(box.index) for box in confirmed}
    return any(
        sum(each.view == box.frame.stream for each in confirmed) < max(len(canonical_ns), 1)
        for box in label.boxes
        if box.by != "model" and box.frame not in attached
    )


def _simulated_truth(
    frames: list[tuple[str, int, int]], start_ns: int, end_ns: int, timeline: Timeline
) -> Iterator[tuple[FrameBox, str | None]]:
    """The boxes and perspectives that a simulated rig recorded in its `labels` streams."""
    for track in timeline.of_kind("labels") if timeline.session.simulated and frames else ():
        nearby = track.between(start_ns - TRUTH_REACH_NS, end_ns + TRUTH_REACH_NS)
        for item in track.stream.items(nearby):
            truth, first_ns = item.data, item.data["frame_ns"]
            for view, index, moment_ns in frames:
                raw_ns = timeline[view].stream.times_ns[index]
                if view == truth["view"] and first_ns <= raw_ns <= truth.get("until_ns", first_ns):
                    box = FrameBox(view, index, moment_ns, Box(*truth["box"]), "simulator")
                    yield box, truth.get("perspective")


def _lacks(interaction: Interaction, timeline: Timeline) -> Iterator[str]:
    start_ns, end_ns = interaction.start_ns, interaction.end_ns
    if not interaction.canonical_ns:
        yield "no_canonical"
    views = [timeline[stream.name] for stream in timeline.session.of_kind("video")]
    filmed = [view for view in views if len(view.between(start_ns, end_ns))]
    if not filmed:
        yield "no_frames"
    elif any(
        view not in filmed or None in map(view.nearest, interaction.canonical_ns)
        for view in views
        if view.stream.required
    ):
        yield "missing_view"
    for fit in timeline.clocks.values():
        if any(low_ns <= end_ns and start_ns <= high_ns for low_ns, high_ns in _doubtful(fit)):
            yield "doubtful_sync"


def _doubtful(fit: ClockFit) -> Iterator[tuple[float, float]]:
    """The spans of session time in which a clock stepped, or is known only roughly."""
    for earlier, later in pairwise(fit.pieces):
        if earlier.segment == later.segment and abs(later.step_from(earlier)) > STEP_NS:
            yield earlier.end_ns, later.start_ns
    for index, piece in enumerate(fit.pieces):
        if piece.error_ns > DOUBTFUL_ERROR_NS:
            is_last = index + 1 == len(fit.pieces)
            yield piece.start_ns if index else -inf, inf if is_last else piece.end_ns
