"""The interaction under review, with its label and its session at hand."""

from dataclasses import dataclass, replace

from deixis.study import BoxLabel, Edit, Interaction, Label, Moment, Timeline
from deixis_review.footage import video_track


@dataclass(frozen=True)
class Subject:
    interaction: Interaction
    label: Label
    timeline: Timeline

    def canonical_frames(self, view: str) -> list[int | None]:
        """For each canonical moment, the view's frame; None if it shows nothing of it."""
        return [
            video_track(self.timeline, view).nearest(ns) for ns in self.interaction.canonical_ns
        ]

    def as_shown(self) -> Label:
        """The label without the bounds and moments that no longer fit the interaction."""
        bounds = self.label.bounds if "bounds" in self.interaction.edited_by else None
        span_ns = self.interaction.start_ns, self.interaction.end_ns
        return self.within(replace(self.label, bounds=bounds), *span_ns)

    def within(self, label: Label, start_ns: int, end_ns: int) -> Label:
        """The label without the canonical moments that it sets outside this span."""
        if label.canonical is None:
            return label
        inside_ns = (ns for ns in self.interaction.canonical_ns if start_ns <= ns <= end_ns)
        return replace(label, canonical=Edit(tuple(map(self.anchor_of, inside_ns))))

    def anchor_of(self, canonical_ns: int) -> Moment:
        """A canonical moment stays tied to the stream that it was set by."""
        written = self.label.canonical.value if self.label.canonical else ()
        same = (moment for moment in written if self.timeline.time_of(moment) == canonical_ns)
        return next(same, None) or self.timeline.anchor(canonical_ns)

    def stranded(self, view: str) -> list[BoxLabel]:
        """The boxes that people drew on frames that are no longer canonical."""
        track = video_track(self.timeline, view)
        frames = {track.moment(at) for at in self.canonical_frames(view) if at is not None}
        drawn = (box for box in self.label.boxes if box.by != "model")
        return [box for box in drawn if box.frame.stream == view and box.frame not in frames]

    def left_behind(self, view: str, index: int) -> BoxLabel | None:
        """Of the stranded boxes, the one that this frame's box would take over from."""
        raw_ns = video_track(self.timeline, view).moment(index).time_ns
        return min(self.stranded(view), key=lambda b: abs(b.frame.time_ns - raw_ns), default=None)
