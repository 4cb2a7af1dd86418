"""Finds the box of each canonical frame. A box belongs to its frame, and to no other."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from pydantic import TypeAdapter

from deixis.samples import Box, Perspective
from deixis.sessions.frames import FrameStream
from deixis.study.interactions import FrameBox
from deixis.study.label_types import BoxLabel, Label, Moment
from deixis.study.timeline import Timeline, Track

TRUTH_REACH_NS = 5_000_000_000


@dataclass(frozen=True)
class TrueBox:
    """Where a simulated rig put the object that was meant, in some frames of one video."""

    stream: str
    """The stream in which the rig recorded the box. Exports leave that stream out."""
    time_ns: int
    """A session time within 5 s of the frames. It tells which frames are meant if a clock stepped
    back, so that their raw times occur twice."""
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


@dataclass(frozen=True)
class _Frame:
    """The frame of one view that is nearest to a canonical moment."""

    video: Track[FrameStream]
    index: int
    canonical_ns: int

    @property
    def moment(self) -> Moment:
        return self.video.moment(self.index)

    def with_box(self, box: BoxLabel) -> FrameBox:
        place = self.video.name, self.index, self.canonical_ns
        return FrameBox(*place, Box(*box.box_px), box.by, box.source, box.how)


def boxes_of(
    label: Label, canonical_ns: tuple[int, ...], timeline: Timeline, truth: Sequence[TrueBox] = ()
) -> FoundBoxes:
    """A person's box wins over a simulated rig's truth, and that over a model's proposal.

    `truth` is in order of time.
    """
    frames = list(_canonical_frames(canonical_ns, timeline))
    labelled = {box.frame: box for box in label.boxes}
    boxes, true_perspective = [], None
    for frame in frames:
        own, true = labelled.get(frame.moment), _true_box(frame, truth)
        if own and (own.by != "model" or true is None):
            boxes.append(frame.with_box(own))
        elif true:
            boxes.append(frame.with_box(BoxLabel(frame.moment, true.box_px, "simulator")))
        if true and true_perspective is None:
            true_perspective = true.perspective
    stranded = _has_stranded_box(label, frames, len(canonical_ns))
    return FoundBoxes(tuple(boxes), stranded, true_perspective)


def _canonical_frames(canonical_ns: tuple[int, ...], timeline: Timeline) -> Iterator[_Frame]:
    for video in timeline.of_kind("video"):
        for moment_ns in canonical_ns:
            index = video.nearest(moment_ns)
            if index is not None:
                yield _Frame(video, index, moment_ns)


def _true_box(frame: _Frame, truth: Sequence[TrueBox]) -> TrueBox | None:
    time_of = attrgetter("time_ns")
    first = bisect(truth, frame.canonical_ns - TRUTH_REACH_NS, key=time_of)
    end = bisect(truth, frame.canonical_ns + TRUTH_REACH_NS, key=time_of)
    raw_ns = frame.moment.time_ns
    for box in reversed(truth[first:end]):
        if box.view == frame.video.name and box.first_raw_ns <= raw_ns <= box.last_raw_ns:
            return box
    return None


def _has_stranded_box(label: Label, frames: Sequence[_Frame], moment_count: int) -> bool:
    """A box on a frame that is no longer canonical stops mattering once its view has a box for
    every canonical moment."""
    drawn_on = {box.frame for box in label.boxes if box.by != "model"}
    boxed = [frame.moment for frame in frames if frame.moment in drawn_on]
    boxes_per_view = Counter(moment.stream for moment in boxed)
    left_behind = drawn_on.difference(boxed)
    return any(boxes_per_view[moment.stream] < max(moment_count, 1) for moment in left_behind)
