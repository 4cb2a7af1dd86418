"""What the page can ask to change. Its times are session times in ms, which JavaScript can hold."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from deixis import InputError
from deixis.samples import Box, Perspective
from deixis.sessions import FrameStream
from deixis.study import BoxLabel, Edit, Label, Status, Track
from deixis_review.footage import video_track
from deixis_review.subject import Subject

LONGEST_TRANSCRIPT = 20_000
EDGE_NS = 1_000_000
"""A bound is set this far outside the frame that it was set on, so that the frame stays in."""

Milliseconds = Annotated[float, Field(gt=-9e12, lt=9e12)]


class _Change(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class SetStatus(_Change):
    set: Literal["status"]
    value: Status | None

    def applied(self, to: Subject) -> Label:
        return replace(to.label, status=Edit(self.value) if self.value else None)


class SetTranscript(_Change):
    set: Literal["transcript"]
    value: str = Field(max_length=LONGEST_TRANSCRIPT)

    def applied(self, to: Subject) -> Label:
        return replace(to.label, transcript=Edit(" ".join(self.value.split())))


class SetPerspective(_Change):
    set: Literal["perspective"]
    value: Perspective | None

    def applied(self, to: Subject) -> Label:
        return replace(to.label, perspective=Edit(self.value) if self.value else None)


class SetBound(_Change):
    set: Literal["start", "end"]
    at_ms: Milliseconds
    view: str | None = None
    """The view that the person went by."""

    def applied(self, to: Subject) -> Label:
        first_ns, last_ns = to.timeline.bounds_ns
        at_ns = min(max(round(self.at_ms * 1e6), first_ns), last_ns)
        start_ns, end_ns = to.interaction.start_ns, to.interaction.end_ns
        if self.set == "start":
            start_ns = at_ns - EDGE_NS
        else:
            end_ns = at_ns + EDGE_NS
        if end_ns - start_ns <= 3 * EDGE_NS:
            raise InputError("The start must come before the end. Move the other bound first.")
        bounds = to.timeline.anchor(start_ns, self.view), to.timeline.anchor(end_ns, self.view)
        return to.within(replace(to.label, bounds=Edit(bounds)), start_ns, end_ns)


class SetMoment(_Change):
    """Moves a canonical moment. Without `number` it adds one; without `at_ms` it removes one."""

    set: Literal["moment"]
    number: int | None = None
    at_ms: Milliseconds | None = None
    view: str | None = None

    def applied(self, to: Subject) -> Label:
        interaction, timeline = to.interaction, to.timeline
        others_ns = [ns for at, ns in enumerate(interaction.canonical_ns) if at != self.number]
        moments = [to.anchor_of(ns) for ns in others_ns]
        if self.at_ms is not None:
            at_ns = round(self.at_ms * 1e6)
            if not interaction.start_ns <= at_ns <= interaction.end_ns:
                raise InputError("That is outside the interaction. Move its start or end first.")
            if any(abs(at_ns - ns) < EDGE_NS for ns in others_ns):
                raise InputError("That is a canonical moment already.")
            moments.append(timeline.anchor(at_ns, self.view))
        return replace(to.label, canonical=Edit(tuple(moments)))


class SetBox(_Change):
    """Draws the box of a canonical frame, or without `box_px` removes it."""

    set: Literal["box"]
    view: str
    index: int
    box_px: tuple[float, float, float, float] | None
    source: str = Field(default="", max_length=500)
    """The model whose proposal the person confirmed."""

    def applied(self, to: Subject) -> Label:
        if self.index not in to.canonical_frames(self.view):
            raise InputError("A box belongs on a canonical frame.")
        track = video_track(to.timeline, self.view)
        frame = track.moment(self.index)
        boxed = any(box.frame == frame and box.by != "model" for box in to.label.boxes)
        replaced = None if boxed else to.left_behind(self.view, self.index)
        boxes = [box for box in to.label.boxes if box.frame != frame and box is not replaced]
        if self.box_px:
            boxes.append(
                BoxLabel(frame, self._inside(Box(*self.box_px), track), source=self.source)
            )
        return replace(to.label, boxes=tuple(boxes))

    @staticmethod
    def _inside(box_px: Box, track: Track[FrameStream]) -> Box:
        if inside := clipped(box_px, track.stream.size_px):
            return inside
        raise InputError("That box is empty, or outside the picture.")


Change = Annotated[
    SetStatus | SetTranscript | SetPerspective | SetBound | SetMoment | SetBox,
    Field(discriminator="set"),
]


def clipped(box_px: Box, size_px: tuple[int, int]) -> Box | None:
    """The part within an image, to a tenth of a pixel; None if there is none."""
    edges = zip(box_px, size_px * 2, strict=True)
    inside = Box(*(round(min(max(edge, 0.0), limit), 1) for edge, limit in edges))
    return inside if inside.area else None
