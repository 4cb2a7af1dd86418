"""Changes that are drawn on a picture: the box, the pointing ray, the speaker, regions to blur."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from deixis import InputError
from deixis.samples import Box
from deixis.study import BlurRegion, BoxLabel, CueLabel, How, Label
from deixis_review.changes import LabelChange
from deixis_review.footage import video_track
from deixis_review.subject import Subject

Corners = tuple[float, float, float, float]


class _OnFrame(LabelChange):
    view: str
    index: int

    def _check_frame(self, to: Subject, what: str) -> None:
        if self.index not in to.canonical_frames(self.view):
            raise InputError(f"{what} belongs on a canonical frame.")

    def _corrected(self, to: Subject, **changes: Any) -> Label:
        return _with_cue(to.label, replace(to.correction(self.view, self.index), **changes))


class SetBox(_OnFrame):
    """Draws the box of a canonical frame, or without `box_px` removes it."""

    set: Literal["box"]
    box_px: Corners | None
    source: str = Field(default="", max_length=500)
    """The model whose proposal the person confirmed or adjusted."""
    moved: bool = False
    """Whether they moved or resized the box that was shown."""

    def applied(self, to: Subject) -> Label:
        self._check_frame(to, "A box")
        frame = to.timeline[self.view].moment(self.index)
        boxed = any(box.frame == frame and box.by != "model" for box in to.label.boxes)
        replaced = None if boxed else to.left_behind(self.view, self.index)
        boxes = [box for box in to.label.boxes if box.frame != frame and box is not replaced]
        if self.box_px:
            box = BoxLabel(frame, _inside(self.box_px, to, self.view), source=self.source)
            earlier = replaced or next((b for b in to.label.boxes if b.frame == frame), None)
            boxes.append(replace(box, how=self._how(box, earlier)))
        return replace(to.label, boxes=tuple(boxes))

    def _how(self, box: BoxLabel, earlier: BoxLabel | None) -> How | None:
        if not self.source:
            return None
        if earlier and (earlier.by, earlier.source) == ("person", self.source):
            if earlier.box_px == box.box_px or earlier.how == "drawn":
                return earlier.how
            if earlier.frame == box.frame:
                return "adjusted"
        return "adjusted" if self.moved else "confirmed"


class SetRay(_OnFrame):
    """`none` says that nobody points. Without `ray_px`, the tracker's ray counts again."""

    set: Literal["ray"]
    ray_px: Corners | Literal["none"] | None

    def applied(self, to: Subject) -> Label:
        self._check_frame(to, "A ray")
        ray_px = self.ray_px
        if isinstance(ray_px, tuple):
            x0, y0, x1, y1 = (round(value, 1) for value in ray_px)
            if (x0, y0) == (x1, y1):
                raise InputError("Drag from the eye or the hand towards the object.")
            ray_px = x0, y0, x1, y1
        label = self._corrected(to, ray_px=ray_px)
        earlier = to.ray_left_behind(self.view, self.index)
        return _with_cue(label, replace(earlier, ray_px=None)) if earlier else label


class SetSpeaker(_OnFrame):
    """Picks the person at `point_px`, or without it the next one from left to right."""

    set: Literal["speaker"]
    point_px: tuple[float, float] | None = None

    def applied(self, to: Subject) -> Label:
        self._check_frame(to, "The choice of the speaker")
        people_px, speaker_px = to.people_px(self.view, self.index)
        if self.point_px:
            x, y = self.point_px
            there = [box for box in people_px if box.x1 <= x <= box.x2 and box.y1 <= y <= box.y2]
            people_px = sorted(there, key=lambda box: box.area)
        elif speaker_px:
            people_px = people_px[people_px.index(speaker_px) + 1 :] or people_px
        if not people_px:
            raise InputError("Nobody was found there. Draw the ray with P instead.")
        return self._corrected(to, speaker_px=Box(*(round(edge, 1) for edge in people_px[0])))


class SetBlur(LabelChange):
    """Adds a region to blur, or with `remove` takes that one away."""

    set: Literal["blur"]
    view: str
    box_px: Corners
    remove: bool = False

    def applied(self, to: Subject) -> Label:
        box_px = Box(*self.box_px) if self.remove else _inside(self.box_px, to, self.view)
        region = BlurRegion(self.view, box_px)
        others = (each for each in to.label.blur if each != region)
        return replace(to.label, blur=(*others, *[region] * (not self.remove)))


def _with_cue(label: Label, cue: CueLabel) -> Label:
    """In place of its frame's. One that corrects nothing isn't kept."""
    cues = [each for each in label.cues if each.frame != cue.frame]
    if cue != CueLabel(cue.frame):
        cues.append(cue)
    return replace(label, cues=tuple(cues))


def clipped(box_px: Box, size_px: tuple[int, int]) -> Box | None:
    """The part within an image, to a tenth of a pixel; None if there is none."""
    edges = zip(box_px, size_px * 2, strict=True)
    inside = Box(*(round(min(max(edge, 0.0), limit), 1) for edge, limit in edges))
    return inside if inside.area else None


def _inside(box_px: Corners, to: Subject, view: str) -> Box:
    if inside := clipped(Box(*box_px), video_track(to.timeline, view).stream.size_px):
        return inside
    raise InputError("That box is empty, or outside the picture.")
