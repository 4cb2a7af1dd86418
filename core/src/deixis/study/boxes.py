"""Finds the box of each canonical frame. A box belongs to its frame, and to no other."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from deixis.samples import Box, Perspective
from deixis.study.interactions import FrameBox
from deixis.study.labels import Label
from deixis.study.timeline import Timeline

TRUTH_REACH_NS = 5_000_000_000


@dataclass(frozen=True)
class TrueBox:
    """Where a simulated rig put the object that was meant, in some frames of one video."""

    stream: str
    """The one that this was read from. An export has the box, and leaves that stream out."""
    time_ns: int
    """A session time within 5 s of the frames, whose raw times may come twice."""
    view: str
    first_raw_ns: int
    last_raw_ns: int
    box_px: Box
    perspective: Perspective | None = None


TRUE_BOXES = TypeAdapter(list[TrueBox])


@dataclass(frozen=True)
class FoundBoxes:
    boxes: tuple[FrameBox, ...]
    stranded: bool
    """Whether someone's box is on a frame that is no longer canonical, and wasn't drawn again."""
    true_perspective: Perspective | None


def boxes_of(
    label: Label, canonical_ns: tuple[int, ...], timeline: Timeline, truth: Sequence[TrueBox] = ()
) -> FoundBoxes:
    """A person's box wins over a simulated rig's truth, and that over a model's proposal.

    `truth` is in order of time.
    """
    frames = [
        (track.name, index, moment_ns)
        for track in timeline.of_kind("video")
        for moment_ns in canonical_ns
        if (index := track.nearest(moment_ns)) is not None
    ]
    drawn = [
        FrameBox(view, index, moment_ns, Box(*box.box_px), box.by)
        for box in label.boxes
        for view, index, moment_ns in frames
        if timeline[view].moment(index) == box.frame
    ]
    confirmed = [box for box in drawn if box.confirmed]
    true = list(_true_boxes(frames, timeline, truth))
    ranked = (*drawn, *(box for box, _ in true), *confirmed)
    attached = {timeline[box.view].moment(box.index) for box in confirmed}
    stranded = any(
        sum(each.view == box.frame.stream for each in confirmed) < max(len(canonical_ns), 1)
        for box in label.boxes
        if box.by != "model" and box.frame not in attached
    )
    return FoundBoxes(
        tuple({(box.view, box.canonical_ns): box for box in ranked}.values()),
        stranded,
        next((perspective for _, perspective in true if perspective), None),
    )


def _true_boxes(
    frames: list[tuple[str, int, int]], timeline: Timeline, truth: Sequence[TrueBox]
) -> Iterator[tuple[FrameBox, Perspective | None]]:
    for view, index, moment_ns in frames:
        start, end = (
            bisect(truth, moment_ns + reach_ns, key=lambda each: each.time_ns)
            for reach_ns in (-TRUTH_REACH_NS, TRUTH_REACH_NS)
        )
        raw_ns = timeline[view].stream.times_ns[index]
        for each in truth[start:end]:
            if each.view == view and each.first_raw_ns <= raw_ns <= each.last_raw_ns:
                yield FrameBox(view, index, moment_ns, each.box_px, "simulator"), each.perspective
