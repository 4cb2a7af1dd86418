"""What the page can ask to change. Its times are session times in ms, which JavaScript can hold."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from deixis import InputError
from deixis.samples import Perspective
from deixis.study import Edit, Label, Phases
from deixis_review.subject import Subject

LONGEST_TRANSCRIPT = 20_000
SAME_MOMENT_NS = 1_000_000
MOST_GESTURES = 50

Milliseconds = Annotated[float, Field(gt=-9e12, lt=9e12)]


class StudyChange(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @abstractmethod
    def labels(self, to: Subject) -> dict[str, Label]:
        """The labels to save, by id. The first is of the interaction to show afterwards."""


class LabelChange(StudyChange):
    """Changes only the open interaction."""

    @abstractmethod
    def applied(self, to: Subject) -> Label: ...

    def labels(self, to: Subject) -> dict[str, Label]:
        return {to.interaction.id: self.applied(to)}


class SetTranscript(LabelChange):
    set: Literal["transcript"]
    value: str = Field(max_length=LONGEST_TRANSCRIPT)

    def applied(self, to: Subject) -> Label:
        return replace(to.label, transcript=Edit(" ".join(self.value.split())))


class SetPerspective(LabelChange):
    set: Literal["perspective"]
    value: Perspective | None

    def applied(self, to: Subject) -> Label:
        return replace(to.label, perspective=Edit(self.value) if self.value else None)


class SetMoment(LabelChange):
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
            frame_at = timeline[self.view].nearest if self.view else lambda _: None
            is_taken = frame_at(at_ns) in {*map(frame_at, others_ns)} - {None}
            if is_taken or any(abs(at_ns - ns) < SAME_MOMENT_NS for ns in others_ns):
                raise InputError("That is a canonical moment already.")
            moments.append(timeline.anchor(at_ns, self.view))
        return replace(to.label, canonical=Edit(tuple(moments)))


class Gesture(BaseModel):
    hand: Literal["left", "right"] | None
    times_ms: list[Milliseconds | None] = Field(min_length=4, max_length=4)
    """The onset, the start and the end of the hold, and the end."""


class SetGestures(LabelChange):
    """Without `value`, the gestures that were found count again."""

    set: Literal["gestures"]
    value: list[Gesture] | None = Field(max_length=MOST_GESTURES)

    def applied(self, to: Subject) -> Label:
        if self.value is None:
            return replace(to.label, gestures=None)
        gestures, (first_ns, last_ns) = [], to.timeline.bounds_ns
        for gesture in self.value:
            times_ns = (None if ms is None else round(ms * 1e6) for ms in gesture.times_ms)
            gestures.append(Phases(gesture.hand, *times_ns))
            seen_ns = [*gestures[-1].seen_times]
            if not seen_ns or seen_ns != sorted(seen_ns):
                raise InputError("A gesture needs its onset, hold and end in that order.")
            if seen_ns[0] < first_ns or seen_ns[-1] > last_ns:
                raise InputError("That is outside the recording.")
        return replace(to.label, gestures=to.anchored(gestures))
