"""Finds the box of each canonical frame. A box belongs to its frame, and to no other."""

from collections.abc import Iterator
from dataclasses import dataclass

from deixis.samples import Box, Perspective
from deixis.sessions.streams import Stream
from deixis.study.interactions import FrameBox
from deixis.study.labels import Label
from deixis.study.timeline import Timeline, Track

TRUTH_REACH_NS = 5_000_000_000


@dataclass(frozen=True)
class Boxes:
    boxes: tuple[FrameBox, ...]
    stranded: bool
    """Whether someone's box is on a frame that is no longer canonical, and wasn't drawn again."""
    true_perspective: Perspective | None


def boxes_of(label: Label, canonical_ns: tuple[int, ...], timeline: Timeline) -> Boxes:
    """A person's box wins over a simulated rig's truth, and that over a model's proposal."""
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
    truth = list(_simulated_truth(frames, timeline))
    ranked = (*drawn, *(box for box, _ in truth), *confirmed)
    attached = {timeline[box.view].moment(box.index) for box in confirmed}
    stranded = any(
        sum(each.view == box.frame.stream for each in confirmed) < max(len(canonical_ns), 1)
        for box in label.boxes
        if box.by != "model" and box.frame not in attached
    )
    return Boxes(
        tuple({(box.view, box.canonical_ns): box for box in ranked}.values()),
        stranded,
        next((perspective for _, perspective in truth if perspective), None),
    )


def truth_tracks(timeline: Timeline) -> list[Track[Stream]]:
    tracks = timeline.of_kind("labels") if timeline.session.simulated else ()
    return [each for each in tracks if "frame_ns" in each.stream[0].data]


def _simulated_truth(
    frames: list[tuple[str, int, int]], timeline: Timeline
) -> Iterator[tuple[FrameBox, Perspective | None]]:
    """The boxes and perspectives that a simulated rig recorded in its `labels` streams."""
    moments_ns = [moment_ns for _, _, moment_ns in frames]
    for track in truth_tracks(timeline) if frames else ():
        nearby = track.between(min(moments_ns) - TRUTH_REACH_NS, max(moments_ns) + TRUTH_REACH_NS)
        for item in track.stream.items(nearby):
            truth, first_ns = item.data, item.data["frame_ns"]
            for view, index, moment_ns in frames:
                raw_ns = timeline[view].stream.times_ns[index]
                if view == truth["view"] and first_ns <= raw_ns <= truth.get("until_ns", first_ns):
                    box = FrameBox(view, index, moment_ns, Box(*truth["box"]), "simulator")
                    yield box, truth.get("perspective")
