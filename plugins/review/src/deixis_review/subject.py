"""The interaction under review, with its label and its session at hand.

A whole session is listed and shown as an interaction is. The only change that it takes is `Add`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from deixis.cues import SessionCues, gestures_of
from deixis.samples import Box
from deixis.study import (
    BoxLabel,
    CueLabel,
    Edit,
    Interaction,
    Label,
    Moment,
    Phases,
    Status,
    Study,
    Timeline,
    without,
)
from deixis_review.footage import Footage, video_track

Mark = TypeVar("Mark", BoxLabel, CueLabel)

SHORTEST_SPEECH_NS = 250_000_000
"""Less than this outside an interaction is only the edge of its own speech."""


def whole_sessions(study: Study) -> dict[str, Interaction]:
    """Each session as a stand-in for an interaction, under its own id and as yet without bounds."""
    used = {each.session for each in [*study.interactions]}
    return {
        name: Interaction(
            name, name, session.participant, 0, 0, flags=() if name in used else ("no_interaction",)
        )
        for name, session in study.sessions.items()
    }


@dataclass(frozen=True)
class Subject:
    interaction: Interaction
    label: Label
    footage: Footage
    study: Study

    @property
    def timeline(self) -> Timeline:
        return self.footage.timeline

    @property
    def span_ns(self) -> tuple[int, int]:
        return self.interaction.start_ns, self.interaction.end_ns

    @property
    def verdict(self) -> Edit[Status] | None:
        """Its own, or the one that it has from the time that it covers."""
        status = self.interaction.status
        return status and Edit(status, self.interaction.edited_by["status"])

    def of(self, other: str) -> Self:
        """Another interaction of its session."""
        return replace(self, interaction=self.study[other], label=self.study.label(other))

    def session_interactions(self) -> list[Interaction]:
        """In order of time."""
        return [e for e in [*self.study.interactions] if e.session == self.interaction.session]

    def unclaimed_ns(self, spans_ns: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        """Those parts of the spans that were recorded, and that belong to no interaction."""
        first_ns, last_ns = self.timeline.bounds_ns
        rest_ns = [(max(start_ns, first_ns), min(end_ns, last_ns)) for start_ns, end_ns in spans_ns]
        for each in self.session_interactions():
            rest_ns = without(rest_ns, (each.start_ns, each.end_ns))
        return rest_ns

    def stray_speech_ns(self) -> list[tuple[int, int]]:
        rest_ns = self.unclaimed_ns(self.footage.speech_ns)
        return [each for each in rest_ns if each[1] - each[0] >= SHORTEST_SPEECH_NS]

    def bounds(self) -> tuple[Moment, Moment]:
        if self.label.bounds and "bounds" in self.interaction.edited_by:
            return self.label.bounds.value
        start, end = map(self.timeline.anchor, self.span_ns)
        return start, end

    def canonical(self, moments_ns: Iterable[int]) -> Edit[tuple[Moment, ...]]:
        """Some of its canonical moments. Those that no reviewer set count as a model's."""
        by = self.interaction.edited_by.get("canonical", "model")
        return Edit(tuple(map(self.anchor_of, moments_ns)), by)

    def gestures(self) -> tuple[Phases[int], ...]:
        """As they were corrected, or else as they are found."""
        return (
            gestures_of(self.timeline, self.interaction)
            if self.interaction.id in self.study
            else ()
        )

    def anchored(self, gestures: Iterable[Phases[int]]) -> Edit[tuple[Phases[Moment], ...]]:
        """As a label stores them, in order of time."""

        def anchor(time_ns: int | None) -> Moment | None:
            return None if time_ns is None else self.timeline.anchor(time_ns)

        ordered = sorted(gestures, key=lambda each: each.seen_times)
        return Edit(tuple(Phases(each.hand, *map(anchor, each.times)) for each in ordered))

    def moment_of(self, frame: Moment) -> int:
        """The canonical moment that a frame shows; of any other frame, its own time."""
        track = self.timeline.tracks.get(frame.stream)
        for moment_ns in self.interaction.canonical_ns:
            if track and (at := track.nearest(moment_ns)) is not None and track.moment(at) == frame:
                return moment_ns
        return self.timeline.time_of(frame) or self.interaction.start_ns

    def cues(self) -> SessionCues:
        return SessionCues(self.timeline, [self.interaction])

    def correction(self, view: str, index: int) -> CueLabel:
        frame = self.timeline[view].moment(index)
        return next((cue for cue in self.interaction.cues if cue.frame == frame), CueLabel(frame))

    def people_px(self, view: str, index: int) -> tuple[list[Box], Box | None]:
        """Around each person in a frame, and which of them counts as the speaker."""
        people_px, cues = self.cues().people_px(view, index), self.cues().at(view, index).cues
        if not (speaker_px := self.correction(view, index).speaker_px or cues.speaker_px):
            return people_px, None
        return people_px, max(people_px, key=Box(*speaker_px).iou, default=None)

    def canonical_frames(self, view: str) -> list[int | None]:
        """For each canonical moment, the view's frame; None if it shows nothing of it."""
        return [
            video_track(self.timeline, view).nearest(ns) for ns in self.interaction.canonical_ns
        ]

    def as_shown(self) -> Label:
        """The label without the bounds and moments that no longer fit the interaction."""
        bounds = self.label.bounds if "bounds" in self.interaction.edited_by else None
        return self.within(replace(self.label, bounds=bounds), *self.span_ns)

    def within(self, label: Label, start_ns: int, end_ns: int) -> Label:
        """The label without the canonical moments that it sets outside this span."""
        if label.canonical is None:
            return label
        inside_ns = (ns for ns in self.interaction.canonical_ns if start_ns <= ns <= end_ns)
        return replace(label, canonical=self.canonical(inside_ns))

    def anchor_of(self, canonical_ns: int) -> Moment:
        """A canonical moment stays tied to the stream that it was set by."""
        written = self.label.canonical.value if self.label.canonical else ()
        same = (moment for moment in written if self.timeline.time_of(moment) == canonical_ns)
        return next(same, None) or self.timeline.anchor(canonical_ns)

    def left_behind(self, view: str, index: int) -> BoxLabel | None:
        """The person's box, on a frame that is no longer canonical, that this frame could take."""
        return self._stranded([box for box in self.label.boxes if box.by != "model"], view, index)

    def ray_left_behind(self, view: str, index: int) -> CueLabel | None:
        """The same for a ray that was drawn or removed, unless this frame has its own."""
        if self.correction(view, index).ray_px:
            return None
        return self._stranded([cue for cue in self.interaction.cues if cue.ray_px], view, index)

    def _stranded(self, marks: Iterable[Mark], view: str, index: int) -> Mark | None:
        track = video_track(self.timeline, view)
        frames = {track.moment(at) for at in self.canonical_frames(view) if at is not None}
        raw_ns = track.moment(index).time_ns
        stranded = (m for m in marks if m.frame.stream == view and m.frame not in frames)
        return min(stranded, key=lambda mark: abs(mark.frame.time_ns - raw_ns), default=None)
