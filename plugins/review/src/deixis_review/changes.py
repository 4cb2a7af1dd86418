"""What the page can ask to change. Its times are session times in ms, which JavaScript can hold."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from deixis import InputError
from deixis.samples import Perspective
from deixis.study import Edit, Label, Status
from deixis_review.subject import Subject

LONGEST_TRANSCRIPT = 20_000
SAME_MOMENT_NS = 1_000_000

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


class SetStatus(LabelChange):
    set: Literal["status"]
    value: Status | None

    def applied(self, to: Subject) -> Label:
        return replace(to.label, status=Edit(self.value) if self.value else None)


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
